"""Operators that rearrange elements. Every result is exact, in any layout."""

import numpy as np
import pytest
from aclnn import INVALID, Refused, bf16, f16, f32
from arrays import poisoned, scattered
from exact import assert_gives, numbered, random_shape, refusal

TYPES = (f32, f16, bf16, "i1", "i2", "i4", "i8")


def sample(rng, least=1, most=4, extent=5):
    return numbered(rng, random_shape(rng, least, most, extent), TYPES[rng.integers(len(TYPES))])


def test_cat(op, rng):
    for _ in range(30):
        first = sample(rng)
        dim = int(rng.integers(-first.ndim, first.ndim))
        parts = [first]
        for extent in rng.integers(0, 4, rng.integers(0, 4)):
            shape = list(first.shape)
            shape[dim] = extent
            parts.append(numbered(rng, shape, first.dtype))
        assert_gives(rng, np.concatenate(parts, dim), op.Cat, parts, dim)


def test_cat_converts_and_passes_over_shape_0(op, rng):
    a, b = numbered(rng, (2, 3), f16), numbered(rng, (2, 1), f32)
    assert_gives(rng, np.concatenate([a, b], 1), op.Cat, [np.zeros(0, f32), a, b], 1)


def test_permute(op, rng):
    for _ in range(30):
        x = sample(rng, 0, 5)
        dims = rng.permutation(x.ndim) - x.ndim * rng.integers(0, 2, x.ndim)
        assert_gives(rng, x.transpose(dims), op.Permute, x, dims.tolist())


def test_slice(op, rng):
    for _ in range(50):
        x = sample(rng, extent=8)
        dim = int(rng.integers(-x.ndim, x.ndim))
        start, end = rng.choice([*range(-9, 10), -(2**63), 2**63 - 1], 2).tolist()
        step = int(rng.choice([1, 1, 2, 3, 2**63 - 1]))
        expected = x.take(range(x.shape[dim])[start:end:step], dim)
        assert_gives(rng, expected, op.Slice, x, dim, start, end, step)


def test_repeat(op, rng):
    for _ in range(30):
        x = sample(rng, 0, 3)
        repeats = rng.choice([0, 1, 1, 1, 2, 2, 3], x.ndim + rng.integers(0, 3)).tolist()
        assert_gives(rng, np.tile(x, repeats), op.Repeat, x, repeats)


def test_repeat_interleave(op, rng):
    for _ in range(30):
        x = sample(rng)
        dim, repeats = int(rng.integers(-x.ndim, x.ndim)), int(rng.integers(0, 4))
        expected = x.repeat(repeats, dim)
        assert_gives(
            rng, expected, op.RepeatInterleaveIntWithDim, x, repeats, dim, expected.shape[dim]
        )


def test_cutting_axes_may_pass_rank_8(op, rng):
    x = numbered(rng, (2,) * 6, f32)
    assert_gives(rng, np.tile(x, (2,) * 6), op.Repeat, x, (2,) * 6)
    x = numbered(rng, (2,) * 8, "i2")
    assert_gives(rng, x.repeat(3, 4), op.RepeatInterleaveIntWithDim, x, 3, 4, 6)
    x = numbered(rng, (2,) * 6 + (9, 9), "i1")
    out = poisoned(x.shape, x.dtype)
    op.Tril(x, 0, out)
    np.testing.assert_array_equal(out, np.tril(x))


def test_roll(op, rng):
    for _ in range(40):
        x = sample(rng)
        dims = rng.integers(-x.ndim, x.ndim, rng.integers(0, 4)).tolist()
        shifts = rng.integers(-9, 10, len(dims) or 1).tolist()
        assert_gives(rng, np.roll(x, shifts, dims or None), op.Roll, x, shifts, dims)
    x = np.arange(7, dtype=f32)
    assert_gives(rng, np.roll(x, -(2**63) % 7), op.Roll, x, [-(2**63)], [0])


def test_constant_pad(op, rng):
    for _ in range(40):
        x = sample(rng)
        pad, expected = [], x
        for axis in range(-1, -1 - rng.integers(0, x.ndim + 1), -1):
            extent = x.shape[axis]
            before, after = rng.integers(-(extent // 2), 3, 2).tolist()
            pad += [before, after]
            widths = np.zeros((x.ndim, 2), int)
            widths[axis] = max(before, 0), max(after, 0)
            kept = expected.take(range(max(-before, 0), extent + min(after, 0)), axis)
            expected = np.pad(kept, widths, constant_values=-7)
        assert_gives(rng, expected, op.ConstantPadNd, x, pad, np.float32(-7))


def test_reflection_pad(op, rng):
    for _ in range(20):
        x = numbered(rng, rng.integers(1, 7, rng.integers(2, 4)), f32)
        pad = rng.integers(0, x.shape[-1], 2).tolist()
        expected = np.pad(x, [(0, 0)] * (x.ndim - 1) + [pad], "reflect")
        assert_gives(rng, expected, op.ReflectionPad1d, x, pad)


def test_triangles(op, rng):
    for _ in range(30):
        x = numbered(rng, (*random_shape(rng, 0, 2, 3), *rng.integers(0, 24, 2)), f16)
        diagonal = int(rng.integers(-25, 26) if rng.random() < 0.5 else rng.integers(-2, 3))
        assert_gives(rng, np.tril(x, diagonal), op.Tril, x, diagonal)
        assert_gives(rng, np.triu(x, diagonal), op.Triu, x, diagonal)
    x = numbered(rng, (3, 4), f32)
    assert_gives(rng, x, op.Tril, x, 2**63 - 1)
    assert_gives(rng, x, op.Triu, x, -(2**63))


def test_triangles_in_place_store_zeros_over_infinities(op, rng):
    values = np.full((2, 5, 7), -np.inf, f32)
    x = scattered(rng, values)
    op.InplaceTriu(x, 2)
    np.testing.assert_array_equal(x, np.triu(values, 2))
    x = scattered(rng, values)
    op.Tril(x, 1, x)
    np.testing.assert_array_equal(x, np.tril(values, 1))


X = np.zeros((2, 3), f32)


@pytest.mark.parametrize(
    ("operator", "arguments", "words"),
    [
        ("Cat", ([], 0), "empty"),
        ("Cat", ([X, X.T], 0), "tensors[1] has shape [3,2]; expected [3,3]"),
        ("Cat", ([X, X], 2), "dim is 2"),
        ("Cat", ([X, X], 0), "out has shape [2,3]; expected [4,3]"),
        ("Permute", (X, [0]), "dims has length 1; expected 2"),
        ("Permute", (X, [1, -1]), "dims names dimension 1 twice"),
        ("Permute", (X.astype(f16), [0, 1]), "out has type ACL_FLOAT; expected ACL_FLOAT16"),
        ("Slice", (X, 0, 0, 2, 0), "step is 0"),
        ("Repeat", (X, [1]), "repeats has length 1"),
        ("Repeat", (X, [1, -1]), "repeats[1] is -1"),
        ("Repeat", (X, [2**62, 1]), "repeats makes an extent that overflows"),
        ("RepeatInterleaveIntWithDim", (X, -1, 0, 2), "repeats is -1"),
        ("Roll", (X, [1, 2], [0]), "shifts has length 2; expected 1"),
        ("ConstantPadNd", (X, [1], 0.0), "pad has length 1"),
        ("ConstantPadNd", (X, [-2, -2], 0.0), "pad crops more than dimension 1"),
        ("ConstantPadNd", (X, [2**63 - 1, 0], 0.0), "pad makes an extent that overflows"),
        ("ReflectionPad1d", (X, [3, 0]), "padding[0] is 3; it must be from 0 to 2"),
        ("Tril", (X[0], 0), "self has shape [3]"),
    ],
)
def test_refusals(op, operator, arguments, words):
    assert words in refusal(op, operator, *arguments, poisoned((2, 3), f32))


def test_a_permutation_cannot_be_in_place(op):
    x = np.zeros((3, 3), f32)
    with pytest.raises(Refused, match="out overlaps self") as refused:
        op.Permute(x, [1, 0], x)
    assert refused.value.status == INVALID
