/* Tensors that enter by DLPack. A capsule is never consumed, so its own destructor gives the memory
 * back. */
#include "array.h"

/* Made once, since a lookup by C string costs as much as a small operator. */
static PyObject *requires_grad_name;

/* What is known of the class that this thread saw last. */
static _Thread_local struct {
    PyObject *type;
    const struct dlpack_exchange *exchange; /* lasts as long as the process; may be null */
    PyObject *is_neg;                       /* PyTorch's method, or null */
    bool dispatches;                        /* it has a __torch_dispatch__ of its own */
} known;

bool dlpack_setup(void) {
    requires_grad_name = PyUnicode_InternFromString("requires_grad");
    return requires_grad_name != NULL;
}

static void learn(PyObject *type) {
    PyObject *capsule = PyObject_GetAttrString(type, "__dlpack_c_exchange_api__");
    const struct dlpack_exchange *exchange =
        capsule ? PyCapsule_GetPointer(capsule, "dlpack_exchange_api") : NULL;
    PyErr_Clear();
    Py_XDECREF(capsule);
    while (exchange && exchange->major != DLPACK_MAJOR) {
        exchange = exchange->older;
    }
    PyObject *is_neg = PyObject_GetAttrString(type, "is_neg");
    PyObject *dispatch = is_neg ? PyObject_GetAttrString(type, "__torch_dispatch__") : NULL;
    PyErr_Clear();
    bool dispatches = dispatch && !PyCFunction_Check(dispatch);
    Py_XDECREF(dispatch);

    /* Dropping a reference may run Python code, so the entry is whole before that. */
    PyObject *old_type = known.type, *old_is_neg = known.is_neg;
    known.type = Py_NewRef(type);
    known.exchange = exchange;
    known.is_neg = is_neg;
    known.dispatches = dispatches;
    Py_XDECREF(old_type);
    Py_XDECREF(old_is_neg);
}

/* Takes over `answer`, which is null after an exception. */
static bool is_true(PyObject *answer) {
    Py_XDECREF(answer);
    return answer == Py_True;
}

/* DLPack carries neither PyTorch's gradients nor its lazy negation, so both would be lost. */
static bool check_torch_tensor(PyObject *tensor, const char *name) {
    /* Such a class, as DTensor or FakeTensor, exports an address that leads nowhere. */
    if (known.dispatches) {
        return refuse(PyExc_TypeError, "%s is a %R, which overrides dispatch; pass a plain tensor",
                      name, Py_TYPE(tensor));
    }
    if (is_true(PyObject_CallFunctionObjArgs(known.is_neg, tensor, NULL))) {
        return refuse(PyExc_ValueError, "%s is lazily negated; pass %s.resolve_neg()", name, name);
    }
    if (!PyErr_Occurred() && is_true(PyObject_GetAttr(tensor, requires_grad_name))) {
        return refuse(PyExc_ValueError,
                      "%s requires gradients, which these functions do not record; "
                      "pass %s.detach()",
                      name, name);
    }
    return !PyErr_Occurred();
}

/* With `on_gpu`, the producer makes CUDA's legacy default stream, number 1, wait for its work. */
static PyObject *request_capsule(PyObject *tensor, const char *name, bool on_gpu) {
    PyObject *method = PyObject_GetAttrString(tensor, "__dlpack__");
    if (!method) {
        PyErr_Clear();
        PyErr_Format(PyExc_TypeError, "%s is a %R; it must be an array or a tensor", name,
                     Py_TYPE(tensor));
        return NULL;
    }
    PyObject *none = PyTuple_New(0);
    PyObject *keywords = none ? Py_BuildValue("{s(ii)}", "max_version", DLPACK_MAJOR, 0) : NULL;
    if (keywords && on_gpu) {
        Py_DECREF(keywords);
        keywords = Py_BuildValue("{s(ii)si}", "max_version", DLPACK_MAJOR, 0, "stream", 1);
    }
    PyObject *capsule = keywords ? PyObject_Call(method, none, keywords) : NULL;
    if (keywords && !capsule && PyErr_ExceptionMatches(PyExc_TypeError)) {
        PyErr_Clear(); /* A producer older than 1.0 does not know the keyword. */
        PyDict_DelItemString(keywords, "max_version");
        capsule = PyObject_Call(method, none, keywords);
    }
    Py_XDECREF(keywords);
    Py_XDECREF(none);
    Py_DECREF(method);
    return capsule;
}

static aclDataType type_of_tensor(const struct dlpack_tensor *tensor) {
    if (tensor->lanes == 1 && tensor->code == DLPACK_FLOAT && tensor->bits == 32) {
        return ACL_FLOAT;
    }
    if (tensor->lanes == 1 && tensor->code == DLPACK_FLOAT && tensor->bits == 16) {
        return ACL_FLOAT16;
    }
    if (tensor->lanes == 1 && tensor->code == DLPACK_BFLOAT && tensor->bits == 16) {
        return ACL_BF16;
    }
    return ACL_DT_UNDEFINED;
}

static bool is_on_gpu(const struct dlpack_tensor *tensor) {
    return tensor->device_type == DLPACK_CUDA || tensor->device_type == DLPACK_CUDA_MANAGED;
}

/* CuPy says this in its __cuda_array_interface__, where "data" is an address and "read-only". */
static bool says_it_is_writable(PyObject *object) {
    PyObject *interface = PyObject_GetAttrString(object, "__cuda_array_interface__");
    PyObject *data = interface ? PyMapping_GetItemString(interface, "data") : NULL;
    PyObject *read_only = data ? PySequence_GetItem(data, 1) : NULL;
    PyErr_Clear();
    Py_XDECREF(read_only);
    Py_XDECREF(data);
    Py_XDECREF(interface);
    return read_only == Py_False;
}

static void describe(struct array *array, PyObject *object, const struct dlpack_tensor *tensor) {
    array->object = object;
    array->data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
    array->type = type_of_tensor(tensor);
    array->rank = tensor->rank;
    array->shape = tensor->shape;
    array->strides = tensor->strides;
    array->stride_unit = tensor->bits / 8;
    array->on_gpu = is_on_gpu(tensor);
    array->gpu = array->on_gpu ? tensor->device_id : 0;
}

/* Gives null with an exception. `managed` is left null for a producer older than 1.0. */
static const struct dlpack_tensor *take_capsule(struct array *array, PyObject *object,
                                                const char *name, bool on_gpu,
                                                struct dlpack_managed **managed) {
    Py_CLEAR(array->capsule);
    array->capsule = request_capsule(object, name, on_gpu);
    if (!array->capsule) {
        return NULL;
    }
    *managed = PyCapsule_IsValid(array->capsule, "dltensor_versioned")
                   ? PyCapsule_GetPointer(array->capsule, "dltensor_versioned")
                   : NULL;
    if (*managed ? (*managed)->major != DLPACK_MAJOR
                 : !PyCapsule_IsValid(array->capsule, "dltensor")) {
        PyErr_Format(PyExc_TypeError, "%s does not export a DLPack 1.x tensor", name);
        return NULL;
    }
    return *managed ? &(*managed)->tensor : PyCapsule_GetPointer(array->capsule, "dltensor");
}

bool array_from_dlpack(struct array *array, PyObject *object, const char *name) {
    while (known.type != (PyObject *)Py_TYPE(object)) {
        learn((PyObject *)Py_TYPE(object));
    }
    const struct dlpack_exchange *exchange = known.exchange;
    array->is_torch = known.is_neg != NULL;
    if (array->is_torch && !check_torch_tensor(object, name)) {
        return false;
    }

    struct dlpack_managed *managed = NULL;
    const struct dlpack_tensor *tensor;
    if (exchange && exchange->export_managed(object, &managed) == 0) {
        array->managed = managed;
        array->exchange = exchange;
        if (managed->major != DLPACK_MAJOR) {
            return refuse(PyExc_TypeError, "%s does not export a DLPack 1.x tensor", name);
        }
        tensor = &managed->tensor;
    } else {
        PyErr_Clear(); /* __dlpack__ explains a refusal better. */
        tensor = take_capsule(array, object, name, false, &managed);
        /* Only now is it known that a stream may be named, and some producers need it named. */
        if (tensor && is_on_gpu(tensor)) {
            tensor = take_capsule(array, object, name, true, &managed);
        }
        if (!tensor) {
            return false;
        }
    }
    describe(array, object, tensor);
    if (!array->on_gpu && tensor->device_type != DLPACK_CPU &&
        tensor->device_type != DLPACK_PINNED_HOST) {
        return refuse(PyExc_ValueError,
                      "%s is on DLPack device type %d; it must be on the CPU or a CUDA device",
                      name, (int)tensor->device_type);
    }
    array->knows_stream = array->on_gpu && array->exchange;
    if (array->knows_stream &&
        array->exchange->current_stream(DLPACK_CUDA, array->gpu, &array->stream) != 0) {
        return false;
    }
    /* Before 1.0 a producer could not say that it is immutable, but PyTorch never is. */
    array->read_only = managed ? (managed->flags & (DLPACK_READ_ONLY | DLPACK_IS_COPY)) != 0
                               : !array->is_torch && !says_it_is_writable(object);
    return true;
}

/* The caller tries again by the slower way, which raises the library's own exception. */
static void ignore_error(void *Py_UNUSED(context), const char *Py_UNUSED(kind),
                         const char *Py_UNUSED(message)) {}

static bool is_dense(const struct dlpack_tensor *tensor) {
    int64_t step = 1;
    for (int axis = tensor->rank - 1; tensor->strides && axis >= 0; axis--) {
        if (tensor->shape[axis] > 1 && tensor->strides[axis] != step) {
            return false;
        }
        step *= tensor->shape[axis];
    }
    return true;
}

PyObject *array_new_by_dlpack(struct array *array, const struct array *like, int64_t *shape) {
    /* This way cannot follow the memory order of a transposed tensor. */
    if (!like->exchange || !is_dense(&like->managed->tensor)) {
        return NULL;
    }
    struct dlpack_tensor prototype = like->managed->tensor;
    prototype.shape = shape;
    struct dlpack_managed *managed = NULL;
    if (like->exchange->allocate(&prototype, &managed, NULL, ignore_error) != 0) {
        PyErr_Clear();
        return NULL;
    }
    /* The description is not ours after the import, but a dense one can be done without. */
    struct dlpack_tensor made = managed->tensor;
    bool dense = is_dense(&made);
    made.shape = shape;
    made.strides = NULL;

    void *object = NULL;
    if (like->exchange->import_managed(managed, &object) != 0) {
        PyErr_Clear();
        return NULL;
    }
    if (!dense || Py_TYPE((PyObject *)object) != Py_TYPE(like->object)) {
        Py_DECREF((PyObject *)object);
        return NULL;
    }
    describe(array, object, &made);
    array->stream = like->stream;
    array->knows_stream = like->knows_stream;
    return object;
}
