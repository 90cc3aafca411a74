"""Runs ATB operations on dense NumPy arrays, through tests/atb/shim.cpp."""

import contextlib
import ctypes as c
from dataclasses import dataclass

import numpy as np
import pytest
from aclnn import ND, TYPES, Refused, Tensor
from arrays import poisoned

DTYPES = {number: dtype for dtype, number in TYPES.items()}
PARAM, DTYPE, FORMAT, DIM, ADDR, DIM_NUM = 1, 6, 7, 8, 14, 16


class Field(c.Structure):
    _fields_ = [("name", c.c_char_p), ("values", c.POINTER(c.c_double)), ("count", c.c_size_t)]


class AtbTensor(c.Structure):
    _fields_ = [
        ("dtype", c.c_int32),
        ("format", c.c_int32),
        ("dims", c.c_int64 * 8),
        ("rank", c.c_uint64),
        ("device", c.c_void_p),
        ("host", c.c_void_p),
        ("size", c.c_uint64),
    ]


@dataclass
class Host:
    """Lengths that exist only as hostData."""

    values: list


def lower(values, address_of):
    """The tensors, and the host arrays that they point into. None is an unset tensor."""
    tensors, kept = (AtbTensor * len(values))(), []
    for tensor, value in zip(tensors, values, strict=True):
        if value is None:
            continue
        if isinstance(value, Host):
            kept.append(array := np.array(value.values, np.int32))
            tensor.host, tensor.format = array.ctypes.data, ND
        else:
            given = value if isinstance(value, Tensor) else Tensor(value)
            array = given.array
            assert array.flags.c_contiguous
            tensor.device, tensor.format = address_of(array), given.format
        tensor.dtype, tensor.rank, tensor.size = TYPES[array.dtype], array.ndim, array.nbytes
        tensor.dims[: array.ndim] = array.shape
    return tensors, kept


class Operation:
    """Calling it gives the output, or a list of several. They are as inferred, or else `out`."""

    def __init__(self, library, shim, handle):
        self.library, self.shim, self.handle = library, shim, handle

    def infer(self, inputs):
        outputs, count = (AtbTensor * 3)(), c.c_size_t()
        tensors, _ = lower(inputs, lambda _: None)
        size = c.c_size_t(len(inputs))
        self.library.check(self.shim.infer(self.handle, tensors, size, outputs, c.byref(count)))
        return [
            Tensor(poisoned(each.dims[: each.rank], DTYPES[each.dtype]), format=each.format)
            for each in outputs[: count.value]
        ]

    def __call__(self, *inputs, out=None):
        outputs = self.infer(inputs) if out is None else out
        with self.library.on_device() as address_of:
            (given, _kept), (wanted, _) = lower(inputs, address_of), lower(outputs, address_of)
            sizes = c.c_size_t(len(inputs)), c.c_size_t(len(outputs))
            self.library.check(self.shim.run(self.handle, given, sizes[0], wanted, sizes[1]))
            self.library.check(self.library.raw.aclrtSynchronizeStream(None))
        arrays = [each.array if isinstance(each, Tensor) else each for each in outputs]
        return arrays[0] if len(arrays) == 1 else arrays


class Atb:
    """`atb.RmsNorm(layerType=1, normParam_epsilon=0.1)` makes an Operation, or raises Refused."""

    def __init__(self, library, shim):
        self.library, self.shim, self.made = library, shim, []

    def create(self, kind, settings):
        fields = (Field * len(settings))()
        for field, (name, value) in zip(fields, settings.items(), strict=True):
            values = np.atleast_1d(TYPES[value] if isinstance(value, np.dtype) else value)
            field.name, field.count = name.replace("_", ".").encode(), len(values)
            field.values = (c.c_double * len(values))(*values.astype(float))
        handle = c.c_void_p()
        status = getattr(self.shim, f"create{kind}")(
            fields, c.c_size_t(len(fields)), c.byref(handle)
        )
        assert status != -1, f"the shim does not know all of {list(settings)}"
        self.library.check(status)
        self.made.append(handle)
        return Operation(self.library, self.shim, handle)

    def __getattr__(self, kind):
        return lambda **settings: self.create(kind, settings)


@pytest.fixture
def atb(op, build_dir):
    """An Atb, on each target in turn."""
    made = Atb(op, c.CDLL(str(build_dir / "lib64/libatb_shim.so")))
    yield made
    for handle in made.made:
        op.check(made.shim.destroy(handle))


@contextlib.contextmanager
def refused(status, *words):
    """A status of None is any."""
    with pytest.raises(Refused) as raised:
        yield
    assert status in (None, raised.value.status), raised.value
    assert all(word in str(raised.value) for word in words), raised.value


def normal(rng, shape, dtype):
    return rng.standard_normal(shape).astype(dtype)


def wide(*arrays):
    return [array.astype(np.float64) for array in arrays]
