"""Convolution and its gradients."""

import numpy as np
import pytest
from aclnn import FLOATS, Tensor, bf16, f16, f32
from arrays import assert_close, poisoned
from convolutions import Case, check_in_any_layout, f64
from shapes import refusal

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
NHWC, HWCN, NDHWC = 1, 16, 27


def random_case(rng, dimensions):
    taps, stride, dilation = rng.integers(1, [[4], [4], [3]], (3, dimensions))
    padding = rng.integers(0, 3, dimensions)
    pixels = (taps - 1) * dilation + rng.integers(1, (3, 5, 14)[-dimensions:])
    sizes = rng.choice([1, 2]), rng.choice([1, 1, 2, 9]), *rng.choice([1, 1, 3, 5, 18], 2)
    return Case(*map(int, sizes), pixels, taps, stride, padding, dilation)


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_any_settings_types_and_layouts(op, target, rng, dimensions):
    for _ in range(6 if target.endswith("cuda") else 30):
        other = FLOATS[rng.integers(3)] if rng.random() < 0.2 else None
        check_in_any_layout(op, rng, random_case(rng, dimensions), FLOATS[rng.integers(3)], other)


def test_padding_may_be_given_for_each_of_four_sides(op, rng):
    case = Case(2, 1, 3, 4, (5, 6), 3, padding=(1, 2))
    given = case.draw(rng)
    out = poisoned(case.shapes["y"], f32)
    op.Convolution(given["x"], given["w"], None, [1], [1, 1, 2, 2], [1], False, [0], 1, out, 0)
    np.testing.assert_array_equal(out, case.check(op, "y", given))


def test_depthwise_and_thin_layers_with_dense_rows(op, rng):
    for _ in range(12):
        pixels, padding, stride = (
            rng.integers(3, (9, 40)),
            rng.integers(0, 4, 2),
            rng.integers(1, 3),
        )
        for case in (
            Case(2, 3, 1, 1, pixels, 3, stride, padding),
            Case(2, 1, 3, 16, pixels, (2, 3), stride + 1, padding),
        ):
            check_in_any_layout(op, rng, case, FLOATS[rng.integers(3)], dense=True)


@pytest.mark.parametrize("dtype", ["f8", "i8", "i4", "i2", "i1", "u1"])
def test_doubles_and_integers(op, rng, dtype):
    for dimensions in (1, 2, 2, 3):
        check_in_any_layout(op, rng, random_case(rng, dimensions), np.dtype(dtype))


# Each is cut into several chunks, steps or parts.
LARGE = {
    "pointwise": Case(3, 1, 300, 270, (9, 10), 1),
    "pointwise, large planes": Case(2, 1, 270, 21, (19, 23), 1),
    "pointwise, planes 2 KiB apart": Case(2, 1, 9, 7, (16, 32), 1),
    "pointwise, strided": Case(2, 1, 40, 24, (35, 41), 1, 2),
    "strided": Case(2, 1, 140, 70, (17, 20), 3, 2, 1),
    "stem": Case(2, 1, 3, 20, (70, 90), 7, 2, 3),
    "patches": Case(2, 1, 3, 40, (48, 80), 16, 16),
    "depthwise": Case(2, 43, 1, 1, (40, 37), 3, 1, 1),
    "depthwise, strided": Case(3, 20, 1, 2, (45, 52), 5, 2, 2),
    "depthwise 3 x 3, strided": Case(2, 5, 1, 1, (41, 531), 3, 2, (1, 2)),
    "depthwise, small": Case(3, 70, 1, 1, (6, 7), 3, 1, 1),
    "few channels": Case(1, 2, 2, 17, (200, 290), (4, 3), (3, 1), (2, 1)),
    "small groups": Case(2, 12, 4, 4, (21, 19), 3, 1, 1),
    "dilated": Case(1, 1, 9, 10, (30, 700), 3, 1, (24, 600), (24, 600)),
    "long taps": Case(1, 1, 5, 3, (2100,), 2000, 5, 30),
    "3 x 3, many pixels": Case(2, 1, 70, 75, (22, 45), 3, 1, (1, 0)),
    "3 x 3 in groups": Case(3, 2, 64, 64, (7, 7), 3, 1, 1),
    "volume": Case(1, 2, 6, 17, (9, 14, 15), 3, (1, 2, 1), 1),
}


@pytest.mark.parametrize("name", LARGE)
def test_larger_shapes(op, target, rng, name):
    if target == "fake_cuda":
        pytest.skip("the GPU's kernel has no blocks, and its simulation is slow")
    for dtype in (f32, bf16, f64):
        check_in_any_layout(op, rng, LARGE[name], dtype, dense=dtype == f32)


def test_all_three_gradients_in_one_call(op, rng):
    case = Case(2, 2, 3, 4, (6, 7), 3, 2, 1)
    given = case.draw(rng)
    outs = [poisoned(shape, f32) for shape in (case.shapes["x"], case.shapes["w"], 8)]
    arguments = given["y"], given["x"], given["w"], [8], [2], [1], [1], False, [0], 2
    op.ConvolutionBackward(*arguments, [False, False, True], 0, *outs)
    assert_close(outs[2], given["y"].astype(f64).sum((0, 2, 3)))
    assert all((each == poisoned(each.shape, f32)).all() for each in outs[:2])
    op.ConvolutionBackward(*arguments, [True, True, True], 0, *outs)
    for name, out in zip("xw", outs, strict=False):
        assert_close(out, case.check(op, name, given), 0)


def test_an_empty_batch(op, rng):
    case = Case(0, 1, 2, 3, (4, 4), 3)
    given, out = case.draw(rng), poisoned(case.shapes["w"], f32)
    case.run(op, "y", given, given["y"])
    case.run(op, "w", given, out)
    assert not out.any()


@pytest.mark.parametrize("special", [np.inf, np.nan])
@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize(("groups", "channels", "filters"), [(1, 5, 5), (9, 1, 1), (1, 2, 16)])
def test_special_values_reach_only_their_own_sums(
    op, rng, groups, channels, filters, stride, special
):
    """Padding is a zero that is multiplied, but the transposed form has no terms beyond its own."""
    case = Case(2, groups, channels, filters, (7, 8), 3, stride, 1)
    for name, source in ("yw", "yx", "xw", "xy", "wx", "wy"):
        given = case.draw(rng)
        given[source][0, 0, 0, 0], given[source][-1, -1, 2, 1] = special, -special
        assert np.isfinite(case.check(op, name, given)).any()


def uneven_values(rng, image, weight):
    """Changes that leave some results with far smaller terms than their neighbours have."""
    middle = np.zeros((3, 3), f32)
    middle[1, 1] = 1
    one = np.arange(image.size).reshape(image.shape) == 77
    yield np.where(one, 1e4, image), weight
    yield np.where(one, 1e4, image), weight * (1 - middle)
    yield np.where(one, np.inf, image), weight
    yield np.where(one, np.nan, image), weight
    yield image, np.where(np.arange(weight.size).reshape(weight.shape) == 9, -np.inf, weight)
    for size in 1, 1e-25, 1e36:
        yield image * (np.arange(image.shape[-1]) < 6) * size, weight / 100
    yield image * (rng.random(image.shape) < 0.002), weight
    yield np.maximum(image, 0), np.eye(len(weight))[..., None, None] * middle
    yield image * (np.arange(image.shape[-1]) % 2), weight * middle[1]
    sparse = (np.indices(image.shape[2:]) % 3 == 0).all(0)
    yield (1 + image / 10) * sparse, (1 + weight / 100) * np.maximum(middle, 0.005)
    yield image * 10.0 ** rng.integers(-4, 4, image.shape[2:]), weight


@pytest.mark.parametrize("name", "yx")
def test_3_by_3_windows_keep_their_bound_on_uneven_values(op, target, rng, name):
    """A transform of tiles, such as Winograd's, would spread errors and NaNs over each tile."""
    if target == "fake_cuda":
        pytest.skip("the GPU's kernel sums in f64, and its simulation is slow")
    case, source = Case(1, 1, 64, 64, (13, 14), 3, 1, 1), "xy"[name == "x"]
    given = case.draw(rng)
    for image, weight in uneven_values(rng, given[source], given["w"]):
        changed = given | {source: image.astype(f32), "w": weight.astype(f32)}
        case.check(op, name, changed, most_terms=576)


@pytest.mark.parametrize("dtype", [f32, bf16], ids=str)
@pytest.mark.parametrize(("groups", "channels"), [(1, 4), (9, 1)])
def test_terms_beyond_the_range_of_f32(op, rng, groups, channels, dtype):
    case = Case(1, groups, channels, channels, (10,), 2)
    for name, alternating in ("yw", "xy", "wy"):
        given = {k: np.full(shape, 2.0**100, dtype) for k, shape in case.shapes.items()}
        given[alternating][..., 1::2] *= -1
        given[alternating][..., 8:] = 0
        out = case.check(op, name, given)
        assert not out[..., 1:8].any()
    case = Case(1, groups, channels, channels, (1203,), 1200)
    given = {k: np.full(shape, 2.0**-76, f32) for k, shape in case.shapes.items()}
    assert case.check(op, "y", given).all()


@pytest.mark.parametrize(
    ("name", "terms", "case"),
    [
        ("y", 128000, Case(1, 1, 128000, 2, (2,), 1)),
        ("y", 128000, Case(1, 4, 1, 1, (128001,), 128000)),
        ("x", 128000, Case(1, 1, 2, 128000, (3,), 1, 2)),
        ("w", 320000, Case(8, 1, 2, 2, (200, 200), 1)),
        ("w", 80000, Case(2, 2, 1, 1, (202, 202), 3)),
        ("w", 80000, Case(2, 4, 1, 1, (201, 201), 2)),
    ],
)
def test_long_sums_are_added_in_blocks(op, name, terms, case):
    """Added one after another, these terms would be off by a part in 1000."""
    given = {k: np.full(shape, 0.1, f32) for k, shape in case.shapes.items()}
    out = poisoned(case.shapes[name], f32)
    case.run(op, name, given, out)
    np.testing.assert_allclose(out[..., ::2], terms * float(f32.type(0.1)) ** 2, 5e-6)


def test_formats_with_the_channels_last(op, rng):
    for pixels, image, weight in [
        ((5, 6), NHWC, NHWC),
        ((5, 6), NHWC, HWCN),
        ((3, 4, 5), NDHWC, NDHWC),
    ]:
        case = Case(2, 1, 3, 4, pixels, 2)
        given = case.draw(rng)

        def labelled(name, array, image=image, weight=weight):
            if name == "w" and weight == HWCN:
                return Tensor(array.transpose(2, 3, 1, 0), format=HWCN)
            return Tensor(np.moveaxis(array, 1, -1), format=image)

        for name in "yxw":
            out = poisoned(case.shapes[name], f32)
            case.run(op, name, {k: labelled(k, v) for k, v in given.items()}, labelled(name, out))
            assert_close(out, case.check(op, name, given), 0)


X, Y, W = np.zeros((1, 2, 4, 4), f32), np.zeros((1, 2, 2, 2), f32), np.zeros((2, 2, 3, 3), f32)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"groups": 2}, "in 2 groups"),
        ({"groups": 0}, "groups is 0"),
        ({"bias": W[0, 0, 0]}, "bias has shape"),
        ({"padding": [0] * 5}, "padding has length 5"),
        ({"padding": [0, 0, 0, 1]}, "padding is 0 before an axis and 1 after it"),
        ({"stride": [0]}, "stride[0] is 0"),
        ({"dilation": [2]}, "input spans 4 positions"),
        ({"transposed": True, "extra": [1]}, "outputPadding is 1"),
        ({"transposed": True, "padding": [3]}, "padding is 3"),
        ({"input": X[None, None]}, "3 to 5 dim"),
        ({"input": X[..., None], "weight": W[..., None], "stride": [1, 1]}, "stride has length 2"),
        ({"input": Tensor(X[0], format=NHWC)}, "ACL_FORMAT_NHWC has 4 dimensions"),
        ({"weight": W.astype("i4")}, "weight has type ACL_INT32 and input has ACL_FLOAT"),
        ({"input": X.astype(bool)}, "input has type ACL_BOOL"),
        ({"output": X.astype(f16)}, "output has shape"),
    ],
)
def test_refusals(op, change, words):
    arguments = {"input": X, "weight": W, "bias": None, "stride": [1], "padding": [0]}
    arguments |= {"dilation": [1], "transposed": False, "extra": [0], "groups": 1, "output": Y}
    assert words in refusal(op, "Convolution", *(arguments | change).values(), 0)


def test_refusals_of_the_gradients(op):
    def backward(gradient, mask, *outs):
        settings = None, [1], [0], [1], False, None, 1, mask, 0
        return refusal(op, "ConvolutionBackward", gradient, X, W, *settings, *outs)

    assert "gradOutput has shape" in backward(X.copy(), [1, 0, 0], X.copy(), None, None)
    assert "gradWeight has shape" in backward(Y, [0, 1, 0], None, X.copy(), None)
    assert "gradBias is null" in backward(Y, [0, 0, 1], None, None, None)
    assert "outputMask has length 2" in backward(Y, [1, 0], X.copy(), None, None)
    assert "outputMask is null" in backward(Y, None, X.copy(), None, None)
