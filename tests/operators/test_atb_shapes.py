"""ATB's Slice, Split, Concat, Transpose, Gather, Sort and Reduce."""

import numpy as np
import pytest
from aclnn import FLOATS, bf16, f16, f32
from arrays import assert_close
from atb import DIM, DIM_NUM, DTYPE, PARAM, atb, normal, refused, wide
from numpy.testing import assert_array_equal

__all__ = ["atb"]
MAX, MIN, SUM = 1, 2, 3


@pytest.mark.parametrize("dtype", [f32, bf16, "i1", "i8"], ids=str)
def test_copies(atb, rng, dtype):
    x = rng.integers(-99, 99, (4, 6, 9)).astype(dtype)

    def check(found, expected):
        assert_array_equal(found, expected, strict=True)

    check(atb.Slice(offsets=[1, -4, 0], size=[2, -1, 9])(x), x[1:3, -4:])
    check(atb.Slice(offsets=[0, 0, -3], size=[-1, -1, 2])(x[:0]), x[:0, :, -3:-1])
    for settings, expected in [
        ({}, np.split(x, 2)),
        ({"splitDim": -1, "splitNum": 3}, np.split(x, 3, -1)),
        ({"splitDim": 1, "splitNum": 3, "splitSizes": [1, 3, 2]}, np.split(x, [1, 4], 1)),
    ]:
        for pair in zip(atb.Split(**settings)(x), expected, strict=True):
            check(*pair)
    other = x[:, 2:4].copy()
    check(atb.Concat(concatDim=-2)(x, other), np.concatenate([x, other], 1))
    check(atb.Transpose(perm=[2, 0, 1])(x), x.transpose(2, 0, 1))


@pytest.mark.parametrize("dtype", ["i4", "u4", "i8"])
def test_gather(atb, rng, dtype):
    x, indices = normal(rng, (5, 7, 6), f16), rng.integers(0, 5, (5, 3)).astype(dtype)
    for axis in range(3):
        assert_array_equal(atb.Gather(axis=axis)(x, indices), x.take(indices, axis))
    batched = np.stack([each.take(chosen, 1) for each, chosen in zip(x, indices, strict=True)])
    assert_array_equal(atb.Gather(axis=2, batchDims=1)(x, indices), batched)
    indices[2, 1] = 5
    with refused(None, "input 1", "holds 5"):
        atb.Gather()(x, indices)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_sort_keeps_the_first_of_equals(atb, rng, dtype):
    x = rng.integers(-40, 40, (2, 3, 1500)).astype(dtype)
    order = np.argsort(-x.astype(float), -1, kind="stable").astype(np.int32)
    for count in 1, 7, 1500:
        values, positions = atb.Sort(num=[count])(x)
        assert_array_equal(positions, order[..., :count], strict=True)
        assert_array_equal(values, np.take_along_axis(x, positions, -1), strict=True)


@pytest.mark.parametrize("dtype", [*FLOATS, np.dtype("i4")], ids=str)
def test_reduce(atb, rng, dtype):
    x = rng.integers(-99, 99, (3, 5, 18)).astype(dtype)
    for kind, fold in {MAX: np.max, MIN: np.min, SUM: np.sum}.items():
        for axes in (1,), (2, 0), (0, 1, 2):
            expected = np.atleast_1d(fold(*wide(x), axes))
            assert_close(atb.Reduce(reduceType=kind, axis=axes)(x), expected)


def test_bad_parameters_are_refused(atb):
    for kind, settings, words in [
        ("Slice", {"offsets": [0], "size": [0]}, "size[0] is 0"),
        ("Slice", {"offsets": [0, 0], "size": [1]}, "offsets has 2"),
        ("Slice", {"offsets": [0] * 9, "size": [1] * 9}, "offsets has 9"),
        ("Split", {"splitNum": 4}, "splitNum"),
        ("Split", {"splitSizes": [1, 2, 3]}, "splitSizes"),
        ("Gather", {"batchDims": 1}, "batchDims"),
        ("Transpose", {"perm": [0, 0]}, "perm is [0,0]"),
        ("Sort", {"num": [0]}, "num"),
        ("Reduce", {"axis": [0]}, "reduceType"),
        ("Reduce", {"reduceType": SUM, "axis": [-1]}, "axis"),
    ]:
        with refused(PARAM, "CreateOperation", words):
            atb.create(kind, settings)


def test_bad_tensors_are_refused(atb):
    x = np.ones((4, 9), f16)
    for status, words, operation, inputs in [
        (DIM, "offsets[1] is 8", atb.Slice(offsets=[0, 8], size=[1, 2]), [x]),
        (DIM, "offsets[0] is -5", atb.Slice(offsets=[-5, 0], size=[1, 2]), [x]),
        (DIM_NUM, "offsets has 1", atb.Slice(offsets=[0], size=[1]), [x]),
        (DIM, "multiple of splitNum", atb.Split(splitDim=1), [x]),
        (DIM, "add up to 5", atb.Split(splitSizes=[2, 3]), [x]),
        (DIM, "input 1", atb.Concat(concatDim=1), [x, x[:3]]),
        (DTYPE, "input 1", atb.Concat(), [x, x.astype(f32)]),
        (DIM_NUM, "perm has 3", atb.Transpose(perm=[0, 2, 1]), [x]),
        (DTYPE, "input 1", atb.Gather(), [x, x]),
        (DIM_NUM, "input 1", atb.Gather(), [x, np.zeros([1] * 8, "i4")]),
        (DIM, "num is 10", atb.Sort(num=[10]), [x]),
        (None, "axis", atb.Reduce(reduceType=SUM, axis=[2]), [x]),
    ]:
        with refused(status, "InferShape", words):
            operation(*inputs)
