/* uncanny._core: one function for each aclnn operator, taking (x, out, the rest). A call borrows
 * its arrays, lets the library check and plan, and computes without the GIL. It uses no context or
 * stream, so the rest of the process has the ACL runtime to itself. */
#include "call.h"

#include "aclnnop/aclnn_fast_gelu.h"
#include "aclnnop/aclnn_gelu_v2.h"
#include "aclnnop/aclnn_layer_norm.h"
#include "aclnnop/aclnn_log.h"
#include "aclnnop/aclnn_relu.h"
#include "aclnnop/aclnn_sigmoid.h"
#include "aclnnop/aclnn_swi_glu.h"
#include "aclnnop/aclnn_swi_glu_grad.h"
#include "aclnnop/aclnn_swish.h"

typedef aclnnStatus plan_unary(const aclTensor *, aclTensor *, uint64_t *, aclOpExecutor **);

static PyObject *unary(PyObject *arguments, plan_unary *plan) {
    PyObject *x_array = NULL, *out_array = NULL;
    struct call call = {.failed = !PyArg_ParseTuple(arguments, "OO", &x_array, &out_array)};
    aclTensor *x = call_input(&call, x_array, "x");
    aclTensor *out = call_output(&call, out_array, NULL);
    if (!call.failed) {
        call_run(&call, plan(x, out, &call.workspace_size, &call.executor));
    }
    return call_finish(&call);
}

static PyObject *core_relu(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return unary(arguments, aclnnReluGetWorkspaceSize);
}

static PyObject *core_sigmoid(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return unary(arguments, aclnnSigmoidGetWorkspaceSize);
}

static PyObject *core_log(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return unary(arguments, aclnnLogGetWorkspaceSize);
}

static PyObject *core_fast_gelu(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return unary(arguments, aclnnFastGeluGetWorkspaceSize);
}

static PyObject *core_gelu(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x_array = NULL, *out_array = NULL;
    int tanh_form = 0;
    struct call call = {.failed =
                            !PyArg_ParseTuple(arguments, "OOp", &x_array, &out_array, &tanh_form)};
    aclTensor *x = call_input(&call, x_array, "x");
    aclTensor *out = call_output(&call, out_array, NULL);
    if (!call.failed) {
        call_run(&call, aclnnGeluV2GetWorkspaceSize(x, tanh_form, out, &call.workspace_size,
                                                    &call.executor));
    }
    return call_finish(&call);
}

static PyObject *core_swish(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x_array = NULL, *out_array = NULL;
    float scale = 1;
    struct call call = {.failed =
                            !PyArg_ParseTuple(arguments, "OOf", &x_array, &out_array, &scale)};
    aclTensor *x = call_input(&call, x_array, "x");
    aclTensor *out = call_output(&call, out_array, NULL);
    aclScalar *beta = aclCreateScalar(&scale, ACL_FLOAT);
    call_require(&call, beta);
    if (!call.failed) {
        call_run(&call,
                 aclnnSwishGetWorkspaceSize(x, beta, out, &call.workspace_size, &call.executor));
    }
    aclDestroyScalar(beta);
    return call_finish(&call);
}

static PyObject *core_swiglu(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x_array = NULL, *out_array = NULL;
    long long dim = 0;
    struct call call = {.failed = !PyArg_ParseTuple(arguments, "OOL", &x_array, &out_array, &dim)};
    aclTensor *x = call_input(&call, x_array, "x");
    aclTensor *out = call_output(&call, out_array, &dim);
    if (!call.failed) {
        call_run(&call,
                 aclnnSwiGluGetWorkspaceSize(x, dim, out, &call.workspace_size, &call.executor));
    }
    return call_finish(&call);
}

static PyObject *core_swiglu_backward(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *grad_array = NULL, *x_array = NULL, *out_array = NULL;
    long long dim = 0;
    struct call call = {
        .failed = !PyArg_ParseTuple(arguments, "OOOL", &x_array, &out_array, &grad_array, &dim)};
    aclTensor *x = call_input(&call, x_array, "x");
    aclTensor *grad = call_input(&call, grad_array, "grad");
    aclTensor *out = call_output(&call, out_array, NULL);
    if (!call.failed) {
        call_run(&call, aclnnSwiGluGradGetWorkspaceSize(grad, x, dim, out, &call.workspace_size,
                                                        &call.executor));
    }
    return call_finish(&call);
}

/* Takes an integer, or a sequence of them. */
static aclIntArray *normalized_shape(struct call *call, PyObject *shape) {
    if (call->failed) {
        return NULL;
    }
    PyObject *items = PySequence_Check(shape) ? PySequence_Tuple(shape) : PyTuple_Pack(1, shape);
    Py_ssize_t rank = items ? PyTuple_Size(items) : 0;
    int64_t extents[PyBUF_MAX_NDIM];
    if (rank > PyBUF_MAX_NDIM) {
        PyErr_Format(PyExc_ValueError, "normalized_shape has %zd axes, more than x has", rank);
    }
    for (Py_ssize_t axis = 0; axis < rank && !PyErr_Occurred(); axis++) {
        PyObject *item = PyTuple_GetItem(items, axis);
        if (PyIndex_Check(item)) {
            extents[axis] = PyLong_AsLongLong(item);
        } else {
            PyErr_Format(PyExc_TypeError, "normalized_shape holds %R; it must hold integers", item);
        }
    }
    Py_XDECREF(items);
    call->failed = PyErr_Occurred() != NULL;
    aclIntArray *array = call->failed ? NULL : aclCreateIntArray(extents, (uint64_t)rank);
    call_require(call, array);
    return array;
}

static PyObject *core_layer_norm(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *x_array = NULL, *extents = NULL, *weight_array = NULL, *bias_array = NULL;
    PyObject *out_array = NULL;
    double eps = 0;
    struct call call = {.failed = !PyArg_ParseTuple(arguments, "OOOOOd", &x_array, &out_array,
                                                    &extents, &weight_array, &bias_array, &eps)};
    aclTensor *x = call_input(&call, x_array, "x");
    aclTensor *weight = weight_array == Py_None ? NULL : call_input(&call, weight_array, "weight");
    aclTensor *bias = bias_array == Py_None ? NULL : call_input(&call, bias_array, "bias");
    aclTensor *out = call_output(&call, out_array, NULL);
    aclIntArray *shape = normalized_shape(&call, extents);
    if (!call.failed) {
        /* The same kernel as aclnnFastLayerNorm, which only some chips have. */
        call_run(&call, aclnnLayerNormGetWorkspaceSize(x, shape, weight, bias, eps, out, NULL, NULL,
                                                       &call.workspace_size, &call.executor));
    }
    aclDestroyIntArray(shape);
    return call_finish(&call);
}

static PyMethodDef functions[] = {
    {"fast_gelu", core_fast_gelu, METH_VARARGS, NULL},
    {"gelu", core_gelu, METH_VARARGS, NULL},
    {"layer_norm", core_layer_norm, METH_VARARGS, NULL},
    {"log", core_log, METH_VARARGS, NULL},
    {"relu", core_relu, METH_VARARGS, NULL},
    {"sigmoid", core_sigmoid, METH_VARARGS, NULL},
    {"swiglu", core_swiglu, METH_VARARGS, NULL},
    {"swiglu_backward", core_swiglu_backward, METH_VARARGS, NULL},
    {"swish", core_swish, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "uncanny._core",
                                        .m_size = -1, .m_methods = functions};

PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = call_setup() ? PyModule_Create(&definition) : NULL;
    if (module && PyModule_AddStringConstant(module, "version", uncannyGetVersion()) != 0) {
        Py_CLEAR(module);
    }
#ifdef Py_GIL_DISABLED
    if (module && PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED) != 0) {
        Py_CLEAR(module);
    }
#endif
    return module;
}
