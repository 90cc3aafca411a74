"""ATB's Elewise, norms, Linear and Softmax."""

import ml_dtypes
import numpy as np
import pytest
from aclnn import FLOATS, NZ, Tensor, bf16, f16, f32
from arrays import assert_close, poisoned
from atb import ADDR, DIM, DIM_NUM, DTYPE, PARAM, atb, normal, refused, wide

__all__ = ["atb"]
i8, i32, i64 = np.dtype("i1"), np.dtype("i4"), np.dtype("i8")
each_float = pytest.mark.parametrize("dtype", FLOATS, ids=str)
CAST, MULS, COS, SIN, NEG, QUANT, NOT, ADD, MUL, DIV, AND, OR, LESS, GREATER, SUB, EQUAL = range(
    1, 17
)
QUANT_PER_CHANNEL, DEQUANT_PER_CHANNEL, DYNAMIC_QUANT, TANH = range(17, 21)
NORM, PRENORM, POSTNORM = 1, 2, 3
INT8 = 2


def assert_quantised(found, exact):
    """Rounded and clamped; only what lies next to a tie may go either way."""
    assert found.dtype == i8
    assert np.abs(found - np.clip(exact, -128, 127)).max() <= 0.501


def assert_dynamic(found, scales, exact):
    expected = np.abs(exact).max(-1) / 127
    assert scales.dtype == f32
    assert_close(scales, expected, ulps=8)
    assert_quantised(found, exact / np.maximum(expected, 1e-30)[..., None])


@each_float
def test_elewise_on_floats(atb, rng, dtype):
    x, y = normal(rng, (3, 1, 37), dtype), normal(rng, (5, 37), dtype)
    y[0] = x[0, 0]
    a, b = wide(x, y)
    for kind, expected in {COS: np.cos(a), SIN: np.sin(a), NEG: -a, TANH: np.tanh(a)}.items():
        assert_close(atb.Elewise(elewiseType=kind)(x), expected, ulps=3.5 if dtype == f32 else 1)
    assert_close(atb.Elewise(elewiseType=MULS, mulsParam_varAttr=-2.5)(x), a * -2.5, ulps=0.51)
    for kind, expected in {ADD: a + b, SUB: a - b, MUL: a * b, DIV: a / b}.items():
        found = atb.Elewise(elewiseType=kind)(x, y)
        assert found.dtype == dtype
        assert_close(found, expected, ulps=0.51)
    for kind, expected in {LESS: a < b, GREATER: a > b, EQUAL: a == b}.items():
        compare = atb.Elewise(elewiseType=kind)
        assert compare(x, y).dtype == i8
        assert_close(compare(x, y), expected)
        assert_close(compare(x, y, out=[poisoned(expected.shape, bool)]), expected)
    assert_close(atb.Elewise(elewiseType=SUB)(x[0], y, out=[y]), a[0] - b, ulps=0.51)


def test_elewise_on_integers_and_truths(atb, rng):
    for dtype, most in (i32, 2**15), (i64, 2**31):
        x, y = rng.integers(-most, most, (2, 4, 9)).astype(dtype)
        for kind, expected in {ADD: x + y, SUB: x - y, MUL: x * y, GREATER: x > y}.items():
            assert_close(atb.Elewise(elewiseType=kind)(x, y), expected)
        assert_close(atb.Elewise(elewiseType=CAST, outTensorType=f32)(x), x)
    x, y = rng.integers(-1, 2, (2, 4, 9)).astype(i8)
    assert_close(atb.Elewise(elewiseType=NOT)(x), x == 0)
    assert_close(atb.Elewise(elewiseType=AND)(x, y != 0), (x != 0) & (y != 0))
    assert_close(atb.Elewise(elewiseType=OR)(x, y), (x != 0) | (y != 0))


@each_float
def test_elewise_quantises(atb, rng, dtype):
    x, scale = normal(rng, (2, 3, 40), dtype), rng.uniform(0.01, 0.1, 40).astype(dtype)
    x[1, 1] = 0
    offset = rng.integers(-9, 9, 40).astype(i8)
    a, s = wide(x, scale)
    by_number = atb.Elewise(elewiseType=QUANT, quantParam_inputScale=70, quantParam_inputOffset=3)
    assert_quantised(by_number(x), a * 70 + 3)
    by_channel = atb.Elewise(elewiseType=QUANT_PER_CHANNEL)
    assert_quantised(whole := by_channel(x, scale, offset), a / s + offset)
    for empty in None, np.zeros(0, i8):
        assert_quantised(by_channel(x, scale, empty), a / s)
    back = atb.Elewise(elewiseType=DEQUANT_PER_CHANNEL)(whole, scale, offset)
    assert back.dtype == dtype
    assert_close(back, (whole.astype(float) - offset) * s, ulps=0.51)
    assert_dynamic(*atb.Elewise(elewiseType=DYNAMIC_QUANT)(x), a)


def assert_normalised(found, expected):
    assert_close(found, expected, 8 if found.dtype == f32 else 1, np.abs(expected).max())


def rms(x, eps):
    return np.sqrt((x * x).mean(-1, keepdims=True) + eps)


@each_float
def test_rms_norm(atb, rng, dtype):
    x, residual = normal(rng, (2, 2, 3, 48), dtype)
    gamma = normal(rng, (1, 48), dtype)
    a, r, g = wide(x, residual, gamma)
    plain = {"layerType": NORM, "normParam_epsilon": 0.25}
    unit = a / rms(a, 0.25)
    assert_normalised(atb.RmsNorm(**plain)(x, gamma), unit * g)
    assert_normalised(atb.RmsNorm(**plain, normParam_precisionMode=1)(x, gamma), unit * g)
    assert_normalised(atb.RmsNorm(**plain, normParam_modelType=1)(x, gamma), unit * (1 + g))
    y, rstd = atb.RmsNorm(**plain, normParam_rstd=True)(x, gamma)
    assert rstd.dtype == f32
    assert_normalised(y, unit * g)
    assert_close(rstd, 1 / rms(a, 0.25), ulps=8)

    post = atb.RmsNorm(layerType=POSTNORM, postNormParam_epsilon=0.5)
    assert_normalised(post(x, residual, gamma), (a + r) / rms(a + r, 0.5) * g)
    pre = atb.RmsNorm(layerType=PRENORM, preNormParam_epsilon=2)
    for out in None, [x, residual]:
        y, total = pre(x, residual, gamma, out=out)
        assert_close(total, a + r, ulps=0.51)
        assert_normalised(y, (a + r) / rms(a + r, 2) * g)


@each_float
def test_rms_norm_quantises(atb, rng, dtype):
    x, (gamma, beta) = normal(rng, (5, 64), dtype), normal(rng, (2, 1, 64), dtype)
    scale, offset = np.array([0.03], dtype), np.array([-7], i8)
    a, g, b, s = wide(x, gamma, beta, scale)
    exact = a / rms(a, 1e-5) * g + b
    settings = {"layerType": NORM, "normParam_quantType": INT8}
    assert_quantised(atb.RmsNorm(**settings)(x, gamma, beta, scale, offset), exact / s - 7)
    assert_dynamic(*atb.RmsNorm(**settings, normParam_dynamicQuantType=1)(x, gamma, beta), exact)


def standardised(x, axes, eps):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + eps)


@each_float
def test_layer_norm(atb, rng, dtype):
    x, residual = normal(rng, (2, 4, 3, 20), dtype)
    a, r = wide(x, residual)
    for first, axes in (0, (0, 1, 2)), (1, (1, 2)), (-1, 2):
        gamma, beta = normal(rng, (2, *x.shape[first:]), dtype)
        g, b = wide(gamma, beta)
        norm = atb.LayerNorm(layerType=NORM, normParam_beginNormAxis=first, normParam_epsilon=0.25)
        assert_normalised(norm(x, gamma, beta), standardised(a, axes, 0.25) * g + b)
    post = atb.LayerNorm(layerType=POSTNORM, postNormParam_epsilon=0.5)
    found = post(x, residual, gamma[None], beta[None])
    assert_normalised(found, standardised(a + r, 2, 0.5) * g + b)
    y, total = atb.LayerNorm(layerType=PRENORM, preNormParam_epsilon=2)(x, residual, gamma, beta)
    assert_close(total, a + r, ulps=0.51)
    assert_normalised(y, standardised(a + r, 2, 2) * g + b)


def test_layer_norm_parameters_may_begin_at_a_later_axis(atb, rng):
    x, (gamma, beta) = normal(rng, (4, 3, 20), f16), normal(rng, (2, 20), f16)
    a, g, b = wide(x, gamma, beta)
    settings = {"layerType": NORM, "normParam_beginNormAxis": 1}
    found = atb.LayerNorm(**settings, normParam_beginParamsAxis=2)(x, gamma, beta)
    assert_normalised(found, standardised(a, (1, 2), 1e-5) * g + b)
    with refused(None, "beginParamsAxis"):
        atb.LayerNorm(**settings, normParam_beginParamsAxis=3)(x, gamma, beta)


@each_float
@pytest.mark.parametrize("layer", [PRENORM, POSTNORM])
def test_a_residual_sum_is_neither_rounded_nor_out_of_range(atb, rng, dtype, layer):
    """The rows' sums overflow, are subnormal, and have more digits than their type."""
    limits = ml_dtypes.finfo(dtype)
    sizes = np.array([float(limits.max), float(limits.smallest_subnormal) * 20, 1])[:, None]
    x, residual = (rng.uniform(0.5, 1, (2, 3, 32)) * sizes).astype(dtype)
    x[2], gamma, beta = 64, np.ones(32, dtype), np.zeros(32, dtype)
    total = sum(wide(x, residual))
    total[2] = total[2].astype(f32)
    settings = {"layerType": layer, "preNormParam_epsilon": 0, "postNormParam_epsilon": 0}
    for found, expected in [
        (atb.RmsNorm(**settings)(x, residual, gamma), total / rms(total, 0)),
        (atb.LayerNorm(**settings)(x, residual, gamma, beta), standardised(total, 1, 0)),
    ]:
        assert_normalised(found[0] if layer == PRENORM else found, expected)


@each_float
def test_dynamic_quantisation_of_subnormal_rows(atb, dtype):
    steps = np.array([[1, -2, 3, 0, 9]])
    x = (steps * float(ml_dtypes.finfo(dtype).smallest_subnormal)).astype(dtype)
    assert_quantised(atb.Elewise(elewiseType=DYNAMIC_QUANT)(x)[0], steps * 127 / 9)


def stored(matrix, transposed):
    return np.ascontiguousarray(matrix.swapaxes(-1, -2)) if transposed else matrix


@each_float
@pytest.mark.parametrize("transpose_b", [False, True])
def test_linear(atb, rng, dtype, transpose_b):
    x, w, bias = (normal(rng, shape, dtype) for shape in [(2, 5, 37), (2, 37, 19), (1, 19)])
    a, b, c = wide(x, w, bias)
    weight = stored(w[0], transpose_b)

    def check(found, expected):
        assert_close(found, expected, slack=1e-4)

    check(atb.Linear(transposeB=transpose_b)(x, weight, bias), a @ b[0] + c)
    plain = {"transposeB": transpose_b, "hasBias": False}
    check(atb.Linear(**plain)(x[0, :1], weight), a[0, :1] @ b[0])
    check(atb.Linear(**plain)(x, stored(w, transpose_b)), a @ b)
    check(atb.Linear(**plain, transposeA=True)(stored(x[0], True), weight), a[0] @ b[0])
    total = normal(rng, (5, 19), f32)
    expected = total + a[0] @ b[0]
    check(atb.Linear(**plain, enAccum=True)(x[0], weight, total, out=[total]), expected)
    with refused(ADDR, "output 0", "input 2", "in place"):
        atb.Linear(**plain, enAccum=True)(x[0], weight, total)


@pytest.mark.parametrize("dtype", [f16, bf16], ids=str)
@pytest.mark.parametrize("transpose_b", [False, True])
def test_linear_on_int8(atb, rng, dtype, transpose_b):
    x, w = (rng.integers(-128, 128, shape).astype(i8) for shape in [(6, 70), (70, 21)])
    bias, scale = rng.integers(-9999, 9999, 21).astype(i32), rng.uniform(1e-4, 1e-3, 21).astype(f32)
    product, weight = x.astype(float) @ w, stored(w, transpose_b)
    settings = {"transposeB": transpose_b, "outDataType": dtype}
    words = scale.view(np.uint32)
    for factor in scale, words.astype(np.uint64), words.astype(i64)[None]:
        found = atb.Linear(**settings)(x, weight, bias, factor)
        assert found.dtype == dtype
        assert_close(found, (product + bias) * scale, ulps=0.51)
        assert_close(
            atb.Linear(**settings, hasBias=False)(x, weight, factor), product * scale, 0.51
        )


@pytest.mark.parametrize("dtype", [f16, bf16], ids=str)
@pytest.mark.parametrize("transpose_b", [False, True])
def test_linear_as_an_einsum(atb, rng, dtype, transpose_b):
    linear = atb.Linear(matmulType=1, transposeB=transpose_b, hasBias=False)
    for m, batch, k, n in (1, 1, 2, 3), (1, 5, 37, 19), (0, 2, 4, 4), (14, 3, 32, 48):
        x, w = normal(rng, (m, batch, k), dtype), normal(rng, (batch, k, n), dtype)
        expected = np.einsum("mbk,bkn->mbn", *wide(x, w))
        assert_close(linear(x, stored(w, transpose_b)), expected, slack=1e-4)
    tiled = Tensor(atb.Transdata(transdataType=2)(stored(w, transpose_b)), format=NZ)
    assert_close(linear(x, tiled), expected, slack=1e-4)
    for weight in tiled, stored(w, transpose_b):
        for wrong in x[:, :2], x[..., :16]:
            with refused(DIM, "input 0", "input 1", "[m,batch,k]"):
                linear(wrong.copy(), weight)
    with refused(DIM_NUM, "input 1"):
        linear(x, w[0])


@pytest.mark.parametrize("transpose_b", [False, True])
def test_linear_on_nz_weights(atb, rng, transpose_b):
    linear = atb.Linear(transposeB=transpose_b, hasBias=False)
    for depth in 20, 32:
        x, w = normal(rng, (3, depth), f16), normal(rng, (depth, 48), f16)
        matrix = stored(w, transpose_b)
        tiled = atb.Transdata(transdataType=2)(matrix)
        expected = np.matmul(*wide(x, w))
        assert_close(linear(x, Tensor(tiled, format=NZ)), expected, slack=1e-4)
    assert_close(linear(x, Tensor(tiled.reshape(matrix.shape), format=NZ)), expected, slack=1e-4)
    with refused(DIM, "input 1", "padding", "[1,2,32,16]"):
        linear(x, Tensor(np.zeros((20, 20), f16), format=NZ))


@pytest.mark.parametrize("transpose_b", [False, True])
def test_linear_on_an_nz_weight_of_several_slabs(atb, target, rng, transpose_b):
    if target == "fake_cuda":
        pytest.skip("the slabs are the plan's, and the simulation is slow")
    x, w, bias = (rng.integers(-2, 3, s).astype(f16) for s in [(1, 4096), (4096, 1072), (1072,)])
    tiled = Tensor(atb.Transdata(transdataType=2)(stored(w, transpose_b)), format=NZ)
    linear = atb.Linear(transposeB=transpose_b)
    assert_close(linear(x, tiled, bias), x.astype(f32) @ w.astype(f32) + bias, 0)
    with refused(DIM, "input 2", "[1072]"):
        linear(x, tiled, bias[:1024])


@pytest.mark.parametrize("depth", [2080, 16416])
@pytest.mark.parametrize("transpose_b", [False, True])
def test_linear_on_int8_with_a_bias_that_cancels(atb, rng, depth, transpose_b):
    x, w = (rng.integers(100, 128, shape).astype(i8) for shape in [(1, depth), (depth, 5)])
    wanted = np.array([[1, 0, -3, 1000, 7]])
    bias = (wanted - x.astype(i64) @ w).astype(i32)
    linear = atb.Linear(transposeB=transpose_b, outDataType=f16)
    for rows in 1, 5:
        found = linear(x.repeat(rows, 0), stored(w, transpose_b), bias, np.ones(5, f32))
        assert (found == wanted).all()


def test_linear_adds_a_product_beyond_the_range_of_f32(atb):
    x, w = np.full((1, 4), 2.0**100, bf16), np.full((1, 4), 2.0**26, bf16)
    total = np.full((1, 1), -(2.0**127), f32)
    found = atb.Linear(hasBias=False, enAccum=True)(x, w, total, out=[total])
    assert found[0, 0] == 2.0**127


@each_float
def test_softmax(atb, rng, dtype):
    x = normal(rng, (3, 4, 5, 18), dtype)
    powers = np.exp(*wide(x))
    for axes in (-1,), (0,), (1, 2), (1, 2, 3):
        assert_normalised(atb.Softmax(axes=axes)(x), powers / powers.sum(axes, keepdims=True))


def test_modes_are_refused_by_name(atb):
    for kind, settings, words in [
        ("Elewise", {"elewiseType": 21}, "elewiseType is 21"),
        ("Elewise", {"elewiseType": DYNAMIC_QUANT, "quantParam_asymmetric": 1}, "asymmetric"),
        ("RmsNorm", {}, "layerType is 0"),
        ("RmsNorm", {"layerType": NORM, "normParam_epsilon": -1}, "epsilon is -1"),
        ("RmsNorm", {"layerType": NORM, "normParam_quantType": 1}, "QUANT_INT4"),
        ("RmsNorm", {"layerType": NORM, "normParam_dynamicQuantType": 2}, "QUANT_ASYMMETRIC"),
        ("RmsNorm", {"layerType": NORM, "normParam_rstd": 1, "normParam_modelType": 1}, "exclude"),
        ("RmsNorm", {"layerType": NORM, "normParam_dynamicQuantType": 1}, "dynamicQuantType"),
        ("RmsNorm", {"layerType": PRENORM, "preNormParam_hasBias": 1}, "hasBias"),
        ("RmsNorm", {"layerType": PRENORM, "preNormParam_quantType": INT8}, "is QUANT_INT8"),
        ("LayerNorm", {"layerType": NORM, "normParam_quantType": INT8}, "is QUANT_INT8"),
        ("LayerNorm", {"layerType": POSTNORM, "postNormParam_zoomScaleValue": 2}, "zoomScale"),
        ("Linear", {"matmulType": 1}, "MATMUL_EIN_SUM, which excludes hasBias"),
        ("Linear", {"matmulType": 1, "hasBias": 0, "transposeA": 1}, "excludes transposeA"),
        ("Linear", {"matmulType": 1, "hasBias": 0, "enAccum": 1}, "excludes enAccum"),
        ("Linear", {"matmulType": 1, "hasBias": 0, "outDataType": f16}, "excludes outDataType"),
        ("Linear", {"quantMode": 2}, "PER_TOKEN"),
        ("Linear", {"quantMode": 1}, "quantMode is PER_CHANNEL"),
        ("Linear", {"quantMode": 9}, "quantMode is 9"),
        ("Linear", {"outDataType": i32}, "outDataType is ACL_INT32"),
        ("Linear", {"enAccum": 1}, "hasBias"),
        ("Softmax", {}, "axes has 0"),
        ("Softmax", {"axes": [0, 2]}, "[0,2]"),
    ]:
        with refused(PARAM, "CreateOperation", words):
            atb.create(kind, settings)


def test_bad_tensors_are_refused(atb):
    x, row = np.ones((4, 16), f16), np.ones(16, f16)
    add, linear = atb.Elewise(elewiseType=ADD), atb.Linear(hasBias=False)
    for status, words, operation, inputs in [
        (DTYPE, "input 1", add, [x, x.astype(f32)]),
        (DIM, "[4,16]", add, [x, row[:5]]),
        (DTYPE, "ACL_INT8 and ACL_BOOL", atb.Elewise(elewiseType=AND), [x, x]),
        (DIM, "input 1", atb.Elewise(elewiseType=QUANT_PER_CHANNEL), [x, row[:5], None]),
        (DIM, "input 1", atb.RmsNorm(layerType=NORM), [x, row[:8]]),
        (DIM, "input 1", atb.RmsNorm(layerType=PRENORM), [x, x[:1], row]),
        (DIM_NUM, "input 1", atb.LayerNorm(layerType=NORM), [x, row, row]),
        (DIM, "transposeB true", linear, [x, np.ones((16, 8), f16)]),
        (DTYPE, "outDataType", linear, [x.astype(i8), x.astype(i8)]),
        (DIM_NUM, "input 0", linear, [row, x]),
        (DIM, "input 2", atb.Linear(), [x, x, row]),
        (None, "axes", atb.Softmax(axes=[1, 2]), [x]),
    ]:
        with refused(status, "InferShape", words):
            operation(*inputs)
    with refused(ADDR, "output 0"):
        linear(x[:, :4].copy(), square := np.ones((4, 4), f16), out=[square])
