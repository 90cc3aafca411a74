"""Arrays for the operators' tests, and comparison with a float64 reference."""

import ml_dtypes
import numpy as np
from aclnn import owner_of

POISON = 0xFB  # a huge negative number in each float type, and a negative one in each integer


def poisoned(shape, dtype):
    """A dense output that holds no right answer yet."""
    array = np.empty(shape, dtype)
    array.reshape(-1).view(np.uint8)[:] = POISON
    return array


def scattered(rng, values):
    """The same values in a random layout: permuted, padded, stepped or reversed, amid poison."""
    order = rng.permutation(values.ndim)
    steps = rng.choice([1, 1, 1, 2, -1], values.ndim)
    before, after = rng.integers(0, 3, (2, values.ndim))
    spans = np.array(values.shape, int)[order] * abs(steps)
    buffer = poisoned(before + spans + after, values.dtype)
    inner = buffer[(*map(slice, before, before + spans), ...)]
    view = inner[(*(slice(None, None, step) for step in steps), ...)].transpose(np.argsort(order))
    view[...] = values
    return view


def assert_only_written(view):
    """What lies around a view from `scattered` is still poison."""
    kept = view.copy()
    view[...] = poisoned(view.shape, view.dtype)
    untouched = (owner_of(view).reshape(-1).view(np.uint8) == POISON).all()
    view[...] = kept
    assert untouched, "bytes outside the output were written"


def ulp(values, dtype):
    """The spacing of `dtype` at each of these float64 values."""
    info = ml_dtypes.finfo(dtype)
    size = np.clip(np.nan_to_num(np.abs(values)), float(info.smallest_normal), float(info.max))
    return np.ldexp(float(info.eps), np.frexp(size)[1] - 1)


def assert_close(found, expected, ulps=0.5, scale=None, slack=0.0):
    """Within `ulps` of `scale` (else of the expected value) plus `slack`. Integers must be equal,
    and so must NaNs, infinities and what overflows the type."""
    expected = np.asarray(expected)
    assert found.shape == expected.shape
    if found.dtype.kind in "biu":
        np.testing.assert_array_equal(found, expected)
        return
    with np.errstate(all="ignore"):
        wide, expected = found.astype(np.float64), expected.astype(np.float64)
        same = (wide == expected.astype(found.dtype)) | (np.isnan(wide) & np.isnan(expected))
        bound = ulps * ulp(expected if scale is None else scale, found.dtype) + slack
        wrong = ~(same | (np.abs(wide - expected) <= bound))
    if wrong.any():
        at = tuple(np.argwhere(wrong)[0].tolist())
        raise AssertionError(
            f"{wrong.sum()} of {wrong.size} are wrong; at {at}: {wide[at]!r}, not {expected[at]!r}"
        )
