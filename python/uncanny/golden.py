"""Golden tests of ATB's nine activations. Run them with `python -m unittest uncanny.golden`."""

import math
from collections.abc import Sequence
from typing import Any

import ml_dtypes
import numpy as np
import operation_test
from numpy.typing import NDArray

Array = NDArray[Any]
TYPES = (np.float32, np.float16, ml_dtypes.bfloat16)
SHAPES = ((2, 3, 5), (1, 1024), (8, 5504))


def uniform(shape: Sequence[int], dtype: Any, low: float = -5, high: float = 5) -> Array:
    values = np.random.default_rng(shape).random(shape, np.float32)
    return np.asarray((low + (high - low) * values).astype(dtype, copy=False))


def sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


class ActivationTest(operation_test.OperationTest):
    def formula(self, *inputs: Array) -> Array:
        raise NotImplementedError

    def golden_calc(self, in_tensors: list[Array]) -> list[Array]:
        """In float64, and a few rows at a time, which spares memory."""
        parts = zip(*(np.array_split(x, len(x) // 16 or 1) for x in in_tensors), strict=True)
        return [np.concatenate([self.formula(*(x.astype(float) for x in part)) for part in parts])]

    def check(
        self, parameters: dict[str, Any], shapes: Sequence[Sequence[int]] = SHAPES, low: float = -5
    ) -> None:
        for dtype in TYPES:
            for shape in shapes:
                with self.subTest(type=dtype.__name__, shape=shape):
                    self.execute("ActivationOperation", parameters, [uniform(shape, dtype, low)])


class TestRelu(ActivationTest):
    def formula(self, *inputs: Array) -> Array:
        return np.maximum(inputs[0], 0)

    def test(self) -> None:
        self.check({"activationType": 1})


class TestGeluTanh(ActivationTest):
    def formula(self, *inputs: Array) -> Array:
        (x,) = inputs
        return x * sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3))

    def test(self) -> None:
        self.check({"activationType": 2, "geluMode": 0})


class TestGeluErf(ActivationTest):
    def formula(self, *inputs: Array) -> Array:
        (x,) = inputs
        return np.asarray(x * np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2)

    def test(self) -> None:
        self.check({"activationType": 2, "geluMode": 1})


class TestFastGelu(ActivationTest):
    def formula(self, *inputs: Array) -> Array:
        return inputs[0] * sigmoid(1.702 * inputs[0])

    def test(self) -> None:
        self.check({"activationType": 3})


class TestFasterGelu(TestFastGelu):
    def test(self) -> None:
        self.check({"activationType": 9}, [(1, 1024), (8, 5504), (8192, 5504), (1123, 4032)])


class TestSwish(ActivationTest):
    def formula(self, *inputs: Array) -> Array:
        return inputs[0] * sigmoid(1.5 * inputs[0])

    def test(self) -> None:
        self.check({"activationType": 4, "scale": 1.5})


class TestLog(ActivationTest):
    def formula(self, *inputs: Array) -> Array:
        return np.asarray(np.log(inputs[0]))

    def test(self) -> None:
        self.check({"activationType": 5}, low=0.001)


class TestSwigluForward(ActivationTest):
    def formula(self, *inputs: Array) -> Array:
        a, b = np.split(inputs[0], 2, axis=-1)
        return np.asarray(sigmoid(a) * a * b)

    def test(self) -> None:
        self.check({"activationType": 6, "dim": -1}, SHAPES[1:])
        x = uniform((8192, 1, 3904), np.float16)
        self.execute("ActivationOperation", {"activationType": 6, "dim": -1}, [x])


class TestSwigluBackward(ActivationTest):
    def formula(self, *inputs: Array) -> Array:
        dy, x = inputs
        a, b = np.split(x, 2, axis=-1)
        gate = sigmoid(a)
        return np.concatenate([dy * b * gate * (1 + a * (1 - gate)), dy * a * gate], axis=-1)

    def test(self) -> None:
        for dtype, rows in zip(TYPES, (8192, 8, 8), strict=True):
            with self.subTest(type=dtype.__name__):
                inputs = [uniform((rows, 1, 1952), dtype), uniform((rows, 1, 3904), dtype)]
                self.execute("ActivationOperation", {"activationType": 7, "dim": -1}, inputs)


class TestSigmoid(ActivationTest):
    def formula(self, *inputs: Array) -> Array:
        return sigmoid(inputs[0])

    def test(self) -> None:
        self.check({"activationType": 8})
