"""Each function against a float64 reference, in every type and memory layout."""

import math

import ml_dtypes
import numpy as np
import pytest
import uncanny
from hypothesis import given, settings
from hypothesis import strategies as st

DTYPES = [np.float32, np.float16, ml_dtypes.bfloat16]
quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


erfc = np.vectorize(math.erfc, otypes=[float])
UNARY = {
    "gelu": (uncanny.gelu, {}, lambda x: x * erfc(-x / math.sqrt(2)) / 2),
    "gelu tanh": (
        uncanny.gelu,
        {"approximate": "tanh"},
        lambda x: x * sigmoid(2 * math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)),
    ),
    "fast_gelu": (uncanny.fast_gelu, {}, lambda x: x * sigmoid(1.702 * x)),
    "faster_gelu": (uncanny.faster_gelu, {}, lambda x: x * sigmoid(1.702 * x)),
    "relu": (uncanny.relu, {}, lambda x: np.maximum(x, 0)),
    "sigmoid": (uncanny.sigmoid, {}, sigmoid),
    "swish": (uncanny.swish, {}, lambda x: x * sigmoid(x)),
    "swish scaled": (uncanny.swish, {"scale": -2.5}, lambda x: x * sigmoid(-2.5 * x)),
    "log": (uncanny.log, {}, np.log),
}


def assert_within(result, expected, dtype, f32_ulps, size=None):
    """Allows `f32_ulps` in float32 and 1 otherwise, in the last place of `size` or the result."""
    assert (type(result), result.dtype, result.shape) == (np.ndarray, dtype, np.shape(expected))
    info = ml_dtypes.finfo(dtype)
    size = np.maximum(np.abs(expected if size is None else size), float(info.smallest_normal))
    ulp = 2.0 ** (np.floor(np.log2(size)) - info.nmant)
    got = wide(result)
    close = np.abs(got - expected) <= ulp * (f32_ulps if dtype == np.float32 else 1)
    assert np.all(close | (got == expected) | (np.isnan(got) & np.isnan(expected)))


def wide(array):
    return array.astype(np.float64)


def shapes(min_size):
    return st.lists(st.sampled_from([1, 2, 3, 5, 17, 0]), min_size=min_size, max_size=4).map(tuple)


@st.composite
def arrays(draw, shape, dtype):
    """Random values, with the axes in any order, and each dense, stepped or reversed."""
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 2, -1])) for _ in shape]
    stored = [shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
    values = np.random.default_rng(draw(st.integers(0, 99))).uniform(-8, 8, stored).astype(dtype)
    return values[(*(slice(None, None, step) for step in steps), ...)].transpose(np.argsort(order))


def call(data, function, shape, dtype, *arguments, **options):
    """Calls with or without a strided `out`, and checks that nothing else is written."""
    inputs = [argument for argument in arguments if isinstance(argument, np.ndarray)]
    before = [array.tobytes() for array in inputs]
    out = data.draw(st.none() | arrays(shape, dtype))
    if out is None:
        result = function(*arguments, **options)
    else:
        old, around = out.copy(), out.base.tobytes()
        assert function(*arguments, **options, out=out) is out
        result = out.copy()
        out[...] = old
        assert out.base.tobytes() == around
    assert [array.tobytes() for array in inputs] == before
    return result


@pytest.mark.parametrize("name", UNARY)
@quick
@given(data=st.data(), shape=shapes(0), dtype=st.sampled_from(DTYPES))
def test_unary(name, data, shape, dtype):
    function, options, reference = UNARY[name]
    x = data.draw(arrays(shape, dtype))
    result = call(data, function, shape, dtype, x, **options)
    assert_within(result, reference(wide(x)), dtype, 3.5)


@quick
@given(data=st.data(), shape=shapes(1), dtype=st.sampled_from(DTYPES))
def test_swiglu_and_its_gradient(data, shape, dtype):
    dim = data.draw(st.integers(-len(shape), len(shape) - 1))
    whole = list(shape)
    whole[dim] *= 2
    x, grad = data.draw(arrays(whole, dtype)), data.draw(arrays(shape, dtype))
    (a, b), g = np.split(wide(x), 2, dim), wide(grad)
    s = sigmoid(a)

    assert_within(call(data, uncanny.swiglu, shape, dtype, x, dim), a * s * b, dtype, 4.5)

    first, second = g * b * s, g * b * s * a * sigmoid(-a)
    expected = np.concatenate([first + second, g * a * s], dim)
    largest = np.maximum(np.abs(first + second), np.maximum(np.abs(first), np.abs(second)))
    result = call(data, uncanny.swiglu_backward, whole, dtype, grad, x, dim)
    assert_within(result, expected, dtype, 6.5, np.concatenate([largest, g * a * s], dim))


@quick
@given(data=st.data(), shape=shapes(1), dtype=st.sampled_from(DTYPES))
def test_layer_norm(data, shape, dtype):
    axes = tuple(range(data.draw(st.integers(0, len(shape) - 1)), len(shape)))
    row = shape[axes[0] :]
    x = data.draw(arrays(shape, dtype))
    affine = st.none() | arrays(row, data.draw(st.sampled_from([dtype, np.float32])))
    weight, bias = data.draw(affine), data.draw(affine)
    eps = data.draw(st.sampled_from([1e-5, 0.5]))

    normal = (wide(x) - wide(x).mean(axes, keepdims=True)) / np.sqrt(
        wide(x).var(axes, keepdims=True) + eps
    )
    w, b = 1 if weight is None else wide(weight), 0 if bias is None else wide(bias)
    size = np.maximum(1, np.abs(normal)) * np.abs(w) + np.abs(b)
    result = call(data, uncanny.layer_norm, shape, dtype, x, row, weight, bias, eps)
    assert_within(result, normal * w + b, dtype, 8, size)


@pytest.mark.parametrize("shape", [4, np.int64(4), [4], (4,), np.array([4])])
def test_layer_norm_keeps_its_digits_at_a_large_offset(shape):
    result = uncanny.layer_norm(np.float32([65536, 65537, 65539, 65540]), shape)
    assert result == pytest.approx([-1.26490853, -0.632454267, 0.632454267, 1.26490853], rel=5e-7)


def test_in_place_and_broadcast():
    x = np.linspace(-4, 4, 300_000, dtype=np.float32)
    expected = uncanny.gelu(x)
    assert np.array_equal(uncanny.gelu(np.broadcast_to(x, (2, x.size))), [expected, expected])
    assert uncanny.gelu(x, out=x) is x
    assert np.array_equal(x, expected)
