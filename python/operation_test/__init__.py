"""Golden tests: an ATB operation is run, and compared with what the test itself computes."""

import json
import unittest
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from uncanny import atb
from uncanny._comparison import compare
from uncanny.atb._memory import as_numpy, is_tensor

__all__ = ["OperationTest"]


def _host_copy(value: Any) -> Any:
    if isinstance(value, atb.NZ):
        return _host_copy(value.array)
    if is_tensor(value):
        return value.detach().to("cpu", copy=True)
    return value.copy() if isinstance(value, np.ndarray) else value


def _array(value: Any) -> NDArray[Any]:
    return np.atleast_1d(as_numpy(value) if is_tensor(value) else value)


class OperationTest(unittest.TestCase):
    """A subclass defines `golden_calc`, and its tests call `execute`."""

    # With either set, an element may be off by atol + rtol |golden|. Otherwise the types decide.
    rtol: float | None = None
    atol: float | None = None

    def golden_calc(self, in_tensors: list[Any]) -> Sequence[Any]:
        """The outputs that are expected, from copies of the inputs on the host."""
        raise NotImplementedError(
            f"{type(self).__name__} must define golden_calc(self, in_tensors)"
        )

    def execute(
        self, op_name: str, op_param: Mapping[str, Any] | str, in_tensors: Sequence[Any]
    ) -> list[Any]:
        """Fails the test unless the outputs are the golden ones. `op_param` may be JSON."""
        if not isinstance(in_tensors, list | tuple):
            raise TypeError(f"in_tensors is a {type(in_tensors)}; it must be a list")
        parameters = json.loads(op_param) if isinstance(op_param, str) else op_param
        copies = [_host_copy(each) for each in in_tensors]
        outputs = atb.Operation(op_name, parameters)(*in_tensors)
        goldens = self.golden_calc(copies)
        if not isinstance(goldens, list | tuple):
            self.fail(f"golden_calc gave a {type(goldens)}; it must give a list")
        if len(goldens) != len(outputs):
            self.fail(f"{op_name} has {len(outputs)} outputs, but golden_calc gave {len(goldens)}")
        comparisons = [
            compare(_array(output), _array(golden), self.rtol, self.atol)
            for output, golden in zip(outputs, goldens, strict=True)
        ]
        if faults := [
            f"{op_name}, output {index}: {each.mismatch}"
            for index, each in enumerate(comparisons)
            if each.mismatch
        ]:
            self.fail("\n".join(faults))
        return outputs
