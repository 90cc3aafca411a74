/* Arrays that enter by the buffer protocol. */
#include "array.h"

#include <string.h>

static aclDataType type_of_format(const char *format) {
    if (!format) {
        return ACL_DT_UNDEFINED;
    }
    format += *format == '@' || *format == '=' || *format == '<';
    if (strcmp(format, "f") == 0) {
        return ACL_FLOAT;
    }
    return strcmp(format, "e") == 0 ? ACL_FLOAT16 : ACL_DT_UNDEFINED;
}

/* Whether NumPy's `array.dtype` is a bfloat16 in the machine's byte order. */
static bool holds_bfloat16(PyObject *array) {
    PyObject *dtype = PyObject_GetAttrString(array, "dtype");
    PyObject *native = dtype ? PyObject_GetAttrString(dtype, "isnative") : NULL;
    PyObject *scalar = native == Py_True ? PyObject_GetAttrString(dtype, "type") : NULL;
    PyObject *name = scalar ? PyObject_GetAttrString(scalar, "__name__") : NULL;
    bool holds =
        name && PyUnicode_Check(name) && PyUnicode_CompareWithASCIIString(name, "bfloat16") == 0;
    PyErr_Clear();
    Py_XDECREF(name);
    Py_XDECREF(scalar);
    Py_XDECREF(native);
    Py_XDECREF(dtype);
    return holds;
}

bool array_from_buffer(struct array *array, PyObject *object) {
    Py_buffer *buffer = &array->buffer;
    if (PyObject_GetBuffer(object, buffer, PyBUF_RECORDS_RO) != 0) {
        if (!PyErr_ExceptionMatches(PyExc_ValueError)) {
            return false;
        }
        /* NumPy has no format for ml_dtypes' types, but gives their bits if asked for none. */
        PyErr_Clear();
        if (PyObject_GetBuffer(object, buffer, PyBUF_STRIDES) != 0) {
            return false;
        }
    }
    array->type = type_of_format(buffer->format);
    if (array->type == ACL_DT_UNDEFINED && buffer->itemsize == 2 && holds_bfloat16(object)) {
        array->type = ACL_BF16;
    }
    array->object = object;
    array->data = buffer->len ? buffer->buf : NULL;
    array->rank = buffer->ndim;
    array->shape = buffer->shape;
    array->strides = buffer->strides;
    array->stride_unit = 1;
    array->read_only = buffer->readonly;
    return true;
}
