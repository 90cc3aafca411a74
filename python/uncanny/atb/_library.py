"""The C functions of <uncanny/atb_core.h>, and the few of ACL's that running an operation needs."""

import ctypes as c
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np

from .. import _core

MOST_DIMENSIONS = 8
UNDEFINED, ND, FRACTAL_NZ = -1, 2, 29

# Each element type's short name, its name and number in aclDataType, and NumPy's type.
ELEMENT_TYPES: list[tuple[str, str, int, np.dtype[Any]]] = [
    ("f32", "ACL_FLOAT", 0, np.dtype(np.float32)),
    ("f16", "ACL_FLOAT16", 1, np.dtype(np.float16)),
    ("i8", "ACL_INT8", 2, np.dtype(np.int8)),
    ("i32", "ACL_INT32", 3, np.dtype(np.int32)),
    ("u8", "ACL_UINT8", 4, np.dtype(np.uint8)),
    ("i16", "ACL_INT16", 6, np.dtype(np.int16)),
    ("u16", "ACL_UINT16", 7, np.dtype(np.uint16)),
    ("u32", "ACL_UINT32", 8, np.dtype(np.uint32)),
    ("i64", "ACL_INT64", 9, np.dtype(np.int64)),
    ("u64", "ACL_UINT64", 10, np.dtype(np.uint64)),
    ("f64", "ACL_DOUBLE", 11, np.dtype(np.float64)),
    ("bool", "ACL_BOOL", 12, np.dtype(np.bool_)),
    ("bf16", "ACL_BF16", 27, np.dtype(ml_dtypes.bfloat16)),
]
DTYPES = {number: dtype for _, _, number, dtype in ELEMENT_TYPES}

float_limits: Callable[[np.dtype[Any]], Any] = ml_dtypes.finfo  # NumPy's lacks bfloat16


class Error(RuntimeError):
    """A refusal or a failure, with the library's message and the vendor's `status`."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message, status)
        self.status = status

    def __str__(self) -> str:
        return str(self.args[0])


class Description(c.Structure):
    _fields_ = [
        ("dtype", c.c_int32),
        ("format", c.c_int32),
        ("dims", c.c_int64 * MOST_DIMENSIONS),
        ("dimNum", c.c_uint64),
    ]


class Tensor(c.Structure):
    _fields_ = [
        ("desc", Description),
        ("deviceData", c.c_void_p),
        ("hostData", c.c_void_p),
        ("dataSize", c.c_uint64),
    ]


class Pack(c.Structure):
    _fields_ = [
        ("inTensors", c.POINTER(Tensor)),
        ("outTensors", c.POINTER(Tensor)),
        ("inCount", c.c_uint64),
        ("outCount", c.c_uint64),
    ]


# Looking in the extension finds the libuncanny that it loaded, of which a process has only one.
_LIBRARY = c.CDLL(_core.__file__)
_POINTER, _INT, _SIZE = c.c_void_p, c.c_int32, c.c_uint64


def _function(name: str, result: Any, *arguments: Any) -> Any:
    return c.CFUNCTYPE(result, *arguments)((name, _LIBRARY))


_recent_messages = _function("aclGetRecentErrMsg", c.c_char_p)


def _raise_failure(status: int, _function: Any, _arguments: Any) -> None:
    if status != 0:
        messages = _recent_messages() or b"the library failed without a message"
        raise Error(messages.split(b"\n")[0].decode(errors="replace"), status)


def _checked(name: str, *arguments: Any) -> Any:
    function = _function(name, _INT, *arguments)
    function.errcheck = _raise_failure
    return function


add_context = _checked("uncannyAtbAddContext", _POINTER, _POINTER)
set_streams = _checked("uncannyAtbSetStreams", _POINTER, _POINTER, _SIZE, c.c_bool)
add_operation = _function("uncannyAtbAddOperation", None, _POINTER)
remove = _function("uncannyAtbRemove", None, _POINTER)
create = _checked("uncannyAtbCreate", _POINTER, _INT, _POINTER, _POINTER)
output_count = _function("uncannyAtbGetOutputNum", c.c_uint32, _POINTER)
infer_shape = _checked("uncannyAtbInferShape", _POINTER, _POINTER, _SIZE, _POINTER)
setup = _checked("uncannyAtbSetup", _POINTER, _POINTER, _POINTER, _POINTER)
execute = _checked("uncannyAtbExecute", _POINTER, _POINTER, _POINTER, _SIZE, _POINTER)
size_of = _function("uncannyAtbGetTensorSize", _SIZE, _POINTER)

malloc = _checked("aclrtMalloc", _POINTER, _SIZE, _INT)
free = _checked("aclrtFree", _POINTER)
memcpy = _checked("aclrtMemcpy", _POINTER, _SIZE, _POINTER, _SIZE, _INT)
synchronize = _checked("aclrtSynchronizeStream", _POINTER)
_get_device = _function("aclrtGetDevice", _INT, _POINTER)
_set_device = _checked("aclrtSetDevice", _INT)


def require_context() -> None:
    """Leaves a thread on the device that it has, and puts any other on device 0."""
    if _get_device(c.byref(_INT())) != 0:
        _recent_messages()
        _set_device(0)
