import ctypes as c
import threading
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import _library as library
from ._library import FRACTAL_NZ, UNDEFINED, Description, Pack, Tensor
from ._memory import Copies, Memory, NpuTensors, is_on_npu, is_tensor
from ._parameters import kind_named


@dataclass(frozen=True)
class NZ:
    """An input that is laid out in the format FRACTAL_NZ, as Transdata gives it."""

    array: Any


def _updated_inputs(name: str, values: Mapping[str, Any]) -> list[int]:
    """Those that are the outputs too."""
    if name == "ReshapeAndCacheOperation":
        return [1] if values["kvCacheCfg"] else [2, 3]
    return [2] if values.get("enAccum") else []


def _memory_for(arrays: Sequence[Any]) -> Memory:
    for array in arrays:
        if is_on_npu(array):
            return NpuTensors(array.device)
    return Copies(gives_tensors=any(map(is_tensor, arrays)))


class Operation:
    """Made as `atb::CreateOperation` makes it; calling it with the inputs gives the outputs.

    `parameters` has the fields of the C++ struct. A nested struct is a dict, and an enumerator is
    its number or its name.
    """

    def __init__(self, name: str, parameters: Mapping[str, Any] | None = None) -> None:
        kind = kind_named(name)
        values = kind.read({} if parameters is None else parameters)
        self.name = kind.name
        self._updated = _updated_inputs(kind.name, values)
        self._lock = threading.Lock()
        if "rankSize" in values:
            library.require_context()
        # The library knows an operation by an address, which it never reads.
        self._handle = c.create_string_buffer(1)
        library.add_operation(self._handle)
        weakref.finalize(self, library.remove, self._handle).atexit = False
        library.create(self._handle, kind.number, c.byref(kind.lower(values)), self._handle)

    def __call__(self, *inputs: Any) -> list[Any]:
        """An input is a NumPy array, a PyTorch tensor, a list of lengths, or None if absent."""
        arrays = [each.array if isinstance(each, NZ) else each for each in inputs]
        with self._lock, _memory_for(arrays) as memory:
            given = (Tensor * len(inputs))()
            for index, array in enumerate(arrays):
                given[index] = self._take(memory, array, index)
                if isinstance(inputs[index], NZ):
                    given[index].desc.format = FRACTAL_NZ
            outputs = self._outputs(memory, given)
            self._run(memory, Pack(given, outputs, len(given), len(outputs)))
            targets = [arrays[index] for index in self._updated] or [None] * len(outputs)
            return [memory.result(*pair) for pair in zip(outputs, targets, strict=True)]

    def _take(self, memory: Memory, array: Any, index: int) -> Tensor:
        if array is None:
            return Tensor(Description(UNDEFINED, UNDEFINED))
        name = f"{self.name}: input {index}"
        is_length = "Attention" in self.name and getattr(array, "ndim", 1) == 1
        if index in self._updated:
            memory.require_writable(array, name)
        return memory.take(array, name, is_length)

    def _outputs(self, memory: Memory, inputs: "c.Array[Tensor]") -> "c.Array[Tensor]":
        inferred = (Description * library.output_count(self._handle))()
        described = (Description * len(inputs))(*(each.desc for each in inputs))
        library.infer_shape(self._handle, described, len(inputs), inferred)
        if self._updated:
            return (Tensor * len(inferred))(*(inputs[index] for index in self._updated))
        outputs = (Tensor * len(inferred))()
        for output, description in zip(outputs, inferred, strict=True):
            output.desc = description
            output.dataSize = library.size_of(c.byref(description))
            output.deviceData = memory.allocate(output.dataSize)
        return outputs

    def _run(self, memory: Memory, pack: Pack) -> None:
        context = c.create_string_buffer(1)
        library.add_context(context, context)
        memory.callback(library.remove, context)
        size = c.c_uint64()
        library.setup(self._handle, c.byref(pack), c.byref(size), context)
        workspace = memory.allocate(size.value)
        library.set_streams(context, c.byref(c.c_void_p(memory.stream())), 1, True)
        library.execute(self._handle, c.byref(pack), workspace, size, context)
