"""Functions of one tensor, against float64 over the whole range of each type."""

import math

import numpy as np
import pytest
from aclnn import FLOATS, INVALID, NULL_POINTER, Refused, f32
from arrays import assert_close, assert_only_written, poisoned, scattered

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def hardsigmoid(x):
    return np.clip(x + 3, 0, 6) / 6


def elu(x, alpha, scale, input_scale):
    return np.where(x > 0, scale * x, scale * alpha * np.expm1(input_scale * x))


def softplus(x, beta, threshold):
    return np.where((beta * x).astype(f32) > threshold, x, np.logaddexp(0, beta * x) / beta)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gated(x, gate):
    """The limit at minus infinity is 0."""
    return np.maximum(x, -1e300) * gate


def silu(x):
    return gated(x, sigmoid(x))


def gelu_erf(x):
    return gated(x, np.vectorize(math.erfc, [float])(-x / math.sqrt(2)) / 2)


def gelu_tanh(x):
    return gated(x, sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3)))


# The operator, its scalars, its reference, and its bound in ULP of f32.
CASES = [
    ("Abs", [], np.abs, 0),
    ("Neg", [], np.negative, 0),
    ("Sign", [], np.sign, 0),
    ("Sqrt", [], np.sqrt, 0.5),
    ("Exp", [], np.exp, 3.5),
    ("Sin", [], np.sin, 3.5),
    ("Cos", [], np.cos, 3.5),
    ("Tanh", [], np.tanh, 3.5),
    ("Log", [], np.log, 3.5),
    ("Sigmoid", [], sigmoid, 3.5),
    ("Silu", [], silu, 3.5),
    ("Gelu", [], gelu_tanh, 3.5),
    ("Hardsigmoid", [], hardsigmoid, 3.5),
    ("Hardswish", [], lambda x: np.maximum(x, -3) * hardsigmoid(x), 3.5),
    ("LeakyRelu", [0.1], lambda x, slope: np.where(x > 0, x, slope * x), 0.5),
    ("Elu", [1, 1, 1], elu, 1),
    ("Elu", [1.67, 1.05, 0.3], elu, 1),
    ("Elu", [1e-30, 1e-5, -7], elu, 1),
    ("Softplus", [1, 20], softplus, 1),
    ("Softplus", [-0.7, 5], softplus, 1),
    ("Softplus", [1e-20, np.inf], softplus, 1),
    ("Clamp", [-0.5, 2], np.clip, 0),
    ("Clamp", [2, -1], np.clip, 0),
    ("ClampMin", [0.25], np.maximum, 0),
    ("ClampMin", [np.nan], np.maximum, 0),
    ("InplaceClampMax", [1], np.minimum, 0),
    ("InplaceThreshold", [1, -4], lambda x, limit, value: np.where(x <= limit, value, x), 0),
    ("InplaceExp", [], np.exp, 3.5),
    ("InplaceSin", [], np.sin, 3.5),
    ("InplaceCos", [], np.cos, 3.5),
]
# These are rounded to 16 bits from fewer digits, and the last two keep their input's type.
ACTIVATIONS = ["Log", "Sigmoid", "Silu", "Gelu"]
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case[0]}{case[1]}")


def check(op, case, x, out):
    name, scalars, reference, ulps = case
    scalars = [np.float32(each) for each in scalars]
    expected = reference(x.astype(float), *map(float, scalars))
    if name.startswith("Inplace"):
        out[...] = x
        op.run(name, out, *scalars)
    else:
        op.run(name, x, *scalars, out)
    assert_close(out, expected, ulps if out.dtype == f32 else 1 if name in ACTIVATIONS else 0.51)
    zeros = expected == 0
    assert (np.signbit(out[zeros].astype(float)) == np.signbit(expected[zeros])).all()


@each_case
def test_the_whole_range(op, rng, case):
    special = [0, -0.0, 1, -1, 3, -3, 150, -150, np.inf, -np.inf, np.nan]
    everywhere = rng.integers(0, 2**32, 3000).astype("u4").view(f32)
    values = np.concatenate([special, everywhere, rng.normal(0, 3, 500), rng.normal(0, 60, 500)])
    for dtype in FLOATS:
        check(op, case, values.astype(dtype), poisoned(values.shape, dtype))


@each_case
def test_layouts_and_other_output_types(op, rng, case):
    for shape in [(), (2, 0), (3, 1, 5, 9)]:
        first, second = (FLOATS[i] for i in rng.integers(3, size=2))
        x = scattered(rng, np.array(rng.normal(0, 3, shape), first))
        same = case[0].startswith(("Inplace", *ACTIVATIONS[2:]))
        out = scattered(rng, poisoned(shape, first if same else second))
        check(op, case, x, out)
        assert_only_written(out)
        check(op, case, x, x)


def test_angles_next_to_a_zero_keep_their_digits(op, rng):
    quarters = np.concatenate([np.arange(1, 2000), rng.integers(1, 2**22, 4000)])
    closest = [16367173 * 2.0**72, 10741887 * 2.0**11, 2.0**20, 2.0**20 - 0.0625, 3.4028234e38]
    x = np.concatenate([quarters * (np.pi / 2), closest]).astype(f32)
    for case in CASES[5:7]:
        check(op, case, x, poisoned(x.shape, f32))


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "i4", "i8"])
def test_integers_stay_exact(op, rng, dtype):
    limits = np.iinfo(dtype)
    x = np.append(rng.integers(limits.min, limits.max, 70), [limits.min, limits.max, 0, 5])
    x, out = x.astype(dtype), poisoned(x.shape, dtype)
    for name, scalars, expected in [
        ("Abs", [], np.abs(x)),
        ("Neg", [], -x),
        ("Sign", [], np.sign(x)),
        ("Clamp", [3, np.float32(100)], np.clip(x, 3, 100)),
        ("Clamp", [None, 100], np.minimum(x, 100)),
        ("Clamp", [3, None], np.maximum(x, 3)),
    ]:
        op.run(name, x, *scalars, out)
        assert_close(out, expected)
    real = poisoned(x.shape, f32)
    for name, function in [("Tanh", np.tanh), ("Log", np.log), ("Sigmoid", sigmoid)]:
        op.run(name, x, real)
        assert_close(real, function(x.astype(float)), 3.5)
    op.ClampMin(x, 0.5, real)
    assert_close(real, np.maximum(x.astype(float), 0.5))
    expected = np.where(x <= 5, 7, x)
    op.InplaceThreshold(x, 5, 7)
    assert_close(x, expected)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize(("approximate", "gelu"), [(0, gelu_erf), (1, gelu_tanh)])
def test_each_form_of_gelu_alone_and_as_a_gate(op, rng, dtype, approximate, gelu):
    x = scattered(rng, rng.uniform(-9, 9, (4, 3, 70)).astype(dtype))
    for dim, left in [(-1, True), (2, False), (0, True)]:
        first, other = np.split(x.astype(float), 2, dim)[:: 1 if left else -1]
        out, gate = (scattered(rng, poisoned(first.shape, dtype)) for _ in range(2))
        op.GeGluV3(x, dim, approximate, left, out, gate)
        assert_close(gate, gelu(first), 3.5 if dtype == f32 else 1)
        assert_close(out, gelu(first) * other, 4.5 if dtype == f32 else 1)
    out = poisoned(x.shape, dtype)
    op.GeluV2(x, approximate, out)
    assert_close(out, gelu(x.astype(float)), 3.5 if dtype == f32 else 1)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_swiglu(op, rng, dtype):
    x = scattered(rng, rng.uniform(-9, 9, (4, 3, 70)).astype(dtype))
    for dim in [-1, 2, 0]:
        first, other = np.split(x.astype(float), 2, dim)
        out = scattered(rng, poisoned(first.shape, dtype))
        op.SwiGlu(x, dim, out)
        assert_close(out, silu(first) * other, 4.5 if dtype == f32 else 1)
        assert_only_written(out)


@pytest.mark.parametrize(
    ("name", "arguments", "status", "message"),
    [
        ("Exp", [(3, "i4"), (3, "i4")], INVALID, "out has type ACL_INT32.* is real"),
        ("Exp", [(3, f32), (4, f32)], INVALID, r"out has shape \[4\]; expected \[3\]"),
        ("Silu", [(3, f32), (3, "f2")], INVALID, "out has type ACL_FLOAT16; expected ACL_FLOAT"),
        ("Neg", [(3, "?"), (3, "?")], INVALID, "self has type ACL_BOOL"),
        ("Clamp", [(3, f32), None, None, (3, f32)], NULL_POINTER, "min is null"),
        ("ClampMin", [(3, "i1"), 300, (3, "i1")], INVALID, "min is 300; an ACL_INT8 holds -128"),
        ("Elu", [(3, f32), 1, 1, None, (3, f32)], NULL_POINTER, "inputScale is null"),
        ("GeGluV3", [(4, f32), 0, 2, True, (2, f32), (2, f32)], INVALID, "approximate is 2"),
        ("GeGluV3", [(5, f32), 0, 0, True, (2, f32), (2, f32)], INVALID, "must be even"),
        ("GeGluV3", [(4, f32), 0, 0, True, (2, f32), (4, f32)], INVALID, "outGelu has shape"),
    ],
)
def test_refusals(op, name, arguments, status, message):
    values = [np.zeros(*each) if isinstance(each, tuple) else each for each in arguments]
    with pytest.raises(Refused, match=f"aclnn{name}GetWorkspaceSize.*{message}") as refusal:
        op.run(name, *values)
    assert refusal.value.status == status
