"""Where the tensors of one call live: in copies of host arrays, or in torch_npu's own memory."""

import ctypes as c
import sys
from abc import ABC, abstractmethod
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library as library
from ._library import DTYPES, MOST_DIMENSIONS, ND, Description, Tensor

TO_DEVICE, TO_HOST = 1, 2
_NUMBERS = {dtype.name: number for number, dtype in DTYPES.items()}
_BFLOAT16 = DTYPES[_NUMBERS["bfloat16"]]


def _torch() -> Any:
    return sys.modules.get("torch")


def is_tensor(value: Any) -> bool:
    return _torch() is not None and isinstance(value, _torch().Tensor)


def is_on_npu(value: Any) -> bool:
    return is_tensor(value) and value.device.type == "npu"


def as_numpy(tensor: Any) -> NDArray[Any]:
    """A view of a CPU tensor, or a copy of any other."""
    tensor = tensor.detach().cpu().resolve_neg()
    if tensor.dtype == _torch().bfloat16:
        return np.asarray(tensor.view(_torch().int16).numpy()).view(_BFLOAT16)
    return np.asarray(tensor.numpy())


def _as_tensor(array: NDArray[Any]) -> Any:
    if array.dtype == _BFLOAT16:
        return _torch().from_numpy(array.view(np.int16)).view(_torch().bfloat16)
    return _torch().from_numpy(array)


def _refuse_gradients(tensor: Any, name: str) -> None:
    if tensor.requires_grad:
        raise ValueError(f"{name} requires gradients, which would be lost; pass its detach()")


def _on_host(value: Any, name: str) -> NDArray[Any]:
    if is_tensor(value):
        _refuse_gradients(value, name)
        if value.device.type != "cpu":
            raise TypeError(f"{name} is on {value.device}; it must be on the CPU or an npu device")
        return as_numpy(value)
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError(f"{name} is a masked array, and its mask would be lost; pass its data")
    if isinstance(value, np.ndarray):
        return value
    if isinstance(value, list | tuple) and all(type(n) is int and abs(n) < 2**31 for n in value):
        return np.array(value, np.int32)
    raise TypeError(f"{name} is a {type(value)}; it must be an array, a tensor or a list of int32s")


def _describe(array: Any, name: str) -> Tensor:
    number = _NUMBERS.get(str(array.dtype).removeprefix("torch."))
    if number is None:
        raise TypeError(f"{name} holds {array.dtype}; it must hold one of {', '.join(_NUMBERS)}")
    shape = tuple(array.shape) or (1,)
    if len(shape) > MOST_DIMENSIONS:
        raise ValueError(f"{name} has {len(shape)} dimensions; the most is {MOST_DIMENSIONS}")
    return Tensor(Description(number, ND, shape, len(shape)), dataSize=array.nbytes)


def _layout(description: Description) -> tuple[list[int], np.dtype[Any]]:
    return description.dims[: description.dimNum], DTYPES[description.dtype]


class Memory(ExitStack, ABC):
    """What one call holds, until its end."""

    def __init__(self) -> None:
        super().__init__()
        self._kept: list[Any] = []

    def take(self, value: Any, name: str, is_length: bool) -> Tensor:
        """An input. The library reads the values of one that `is_length` on the host."""
        array = np.ascontiguousarray(_on_host(value, name))
        self._kept.append(array)
        tensor = _describe(array, name)
        tensor.hostData = array.ctypes.data
        return tensor

    @abstractmethod
    def stream(self) -> int | None:
        """On which the work goes. None is the default stream."""

    @abstractmethod
    def allocate(self, size: int) -> int | None:
        """Device memory."""

    @abstractmethod
    def require_writable(self, value: Any, name: str) -> None:
        """Refuses an input that cannot be updated in place."""

    @abstractmethod
    def result(self, tensor: Tensor, into: Any) -> Any:
        """An output that has been queued; written `into` an input, unless that is None."""


class Copies(Memory):
    def __init__(self, gives_tensors: bool) -> None:
        super().__init__()
        library.require_context()
        self._gives_tensors = gives_tensors

    def stream(self) -> None:
        return None

    def allocate(self, size: int) -> int | None:
        address = c.c_void_p()
        if size:
            library.malloc(c.byref(address), size, 0)
            self.callback(library.free, address)
        return address.value

    def take(self, value: Any, name: str, is_length: bool) -> Tensor:
        tensor = super().take(value, name, is_length)
        if size := tensor.dataSize:
            tensor.deviceData = self.allocate(size)
            library.memcpy(tensor.deviceData, size, tensor.hostData, size, TO_DEVICE)
        return tensor

    def require_writable(self, value: Any, name: str) -> None:
        array = _on_host(value, name)
        repeats = any(
            n > 1 and step == 0 for n, step in zip(array.shape, array.strides, strict=True)
        )
        if isinstance(value, list | tuple) or not array.flags.writeable or repeats:
            raise ValueError(f"{name} is updated in place, so it must be a writable array")

    def result(self, tensor: Tensor, into: Any) -> Any:
        library.synchronize(None)
        array = np.empty(*_layout(tensor.desc))
        if size := tensor.dataSize:
            library.memcpy(array.ctypes.data, size, tensor.deviceData, size, TO_HOST)
        if into is None:
            return _as_tensor(array) if self._gives_tensors else array
        into[...] = _as_tensor(array) if is_tensor(into) else array
        return into


class NpuTensors(Memory):
    """Work goes on the device's current stream, and nothing waits for it."""

    def __init__(self, device: Any) -> None:
        super().__init__()
        self._device = device
        self._by_address: dict[int | None, Any] = {}
        npu = _torch().npu
        self.enter_context(npu.device(device))
        npu.set_device(device)  # gives a new thread its context

    def stream(self) -> int:
        """Asking also makes torch_npu hand over the work that it has queued."""
        return int(_torch().npu.current_stream(self._device).npu_stream)

    def allocate(self, size: int) -> int | None:
        return self._hold(_torch().empty(size, dtype=_torch().uint8, device=self._device))

    def _hold(self, tensor: Any) -> int | None:
        address = tensor.data_ptr() if tensor.numel() else None
        self._kept.append(tensor)
        self._by_address[address] = tensor
        return address

    def take(self, value: Any, name: str, is_length: bool) -> Tensor:
        if not is_on_npu(value):
            return super().take(value, name, is_length)
        _refuse_gradients(value, name)
        if value.device != self._device:
            raise ValueError(f"{name} is on {value.device}, and an earlier one on {self._device}")
        tensor = super().take(value.cpu(), name, True) if is_length else _describe(value, name)
        tensor.deviceData = self._hold(value.resolve_neg().contiguous())
        return tensor

    def require_writable(self, value: Any, name: str) -> None:
        if not is_on_npu(value):
            raise ValueError(f"{name} is updated in place, so it must be on {self._device} too")

    def result(self, tensor: Tensor, into: Any) -> Any:
        torch = _torch()
        shape, dtype = _layout(tensor.desc)
        if not tensor.deviceData:
            empty = torch.empty(shape, dtype=getattr(torch, dtype.name), device=self._device)
            return empty if into is None else into
        held = self._by_address[tensor.deviceData]
        if into is None:
            return held.view(getattr(torch, dtype.name)).view(shape)
        if held.data_ptr() != into.data_ptr():
            into.copy_(held)
        torch.autograd.graph.increment_version(into)
        return into
