"""Convolutions of 3 x 3 that are wide enough for Winograd's method, which mixes the terms of
neighbouring windows. Each result must still keep the bound of its own terms."""

import numpy as np
import pytest
from aclnn import bf16, f16, f32
from convolutions import Case, check_in_any_layout

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
MOST_TERMS = 2048
LAYER = Case(2, 1, 64, 64, (23, 24), 3, padding=1)


@pytest.fixture
def op(op, target):
    if target.endswith("cuda"):
        pytest.skip("the method is the CPU's")
    return op


SHAPES = {
    "more tiles than filters": Case(2, 1, 80, 48, (22, 37), 3, padding=(0, 2)),
    "more filters than tiles": Case(4, 1, 144, 80, (7, 7), 3, padding=1),
    "passes of tiles": Case(3, 1, 64, 208, (28, 30), 3, padding=1),
    "passes of filters": Case(1, 1, 1408, 80, (36, 36), 3, padding=1),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_any_shape_type_and_layout(op, rng, shape):
    for dtype in (f32, f16, bf16) if shape.startswith("more") else (f32,):
        check_in_any_layout(op, rng, SHAPES[shape], dtype, dense=shape.startswith("passes"))


def alike(rng, tensor, axis):
    """Positive numbers that repeat along an axis, so that their rounding errors add up."""
    shape = [1 if i in axis else size for i, size in enumerate(tensor.shape)]
    return np.broadcast_to(rng.random(shape), tensor.shape).astype(f32)


def a_few(rng, tensor, value, count=2):
    tensor.flat[rng.choice(tensor.size, count)] = value


def spoil(rng, kind, image, factor):
    if kind == "outliers":
        a_few(rng, image, 1e4)
    elif kind == "outliers everywhere":
        image[:, 0, ::7, ::7] = 1e4
    elif kind == "pixels of two sizes":
        image[..., 9:] *= 1e-2
        image[..., 18:] = 0
    elif kind == "pixels of any size":
        image *= np.exp(2 * rng.standard_normal((len(image), 1, *image.shape[2:])))
    elif kind == "a few sparse tiles":
        image[0, :, :5, :5] *= rng.random((5, 5)) < 0.1
    elif kind == "equal channels":
        image[...] = alike(rng, image, [1]) ** 3
        factor[...] = alike(rng, factor, [1])
    elif kind == "equal weights":
        image[...] = alike(rng, image, [1]) ** 8
        factor[...] = 0.7
    elif kind == "channels that cancel":
        image[:, 0, ::7, ::7] = 60
        image[:, -1], factor[:, -1] = image[:, 0], -factor[:, 0]
    elif kind == "one tap":
        factor[..., 1:, :] = factor[..., 1:] = 0
    elif kind == "a large weight":
        a_few(rng, factor, 1e4)
        np.maximum(image, 0, out=image)
    elif kind in ("tiny", "huge"):
        image *= 1e-38 if kind == "tiny" else 3e37
        factor *= 1e30 if kind == "tiny" else 1e-30
    else:
        a_few(rng, factor if kind.endswith("weight") else image, float(kind.split()[0]))


KINDS = (
    *("outliers", "outliers everywhere", "pixels of two sizes", "pixels of any size"),
    *("a few sparse tiles", "equal channels", "equal weights", "channels that cancel", "one tap"),
    *("a large weight", "tiny", "huge", "inf", "nan", "inf weight"),
)


@pytest.mark.parametrize("kind", KINDS)
def test_each_result_keeps_the_bound_of_its_own_terms(op, rng, kind):
    for name, (image, factor) in {"y": "xw", "x": "yw", "w": "xy"}.items():
        given = LAYER.draw(rng)
        turned = given[factor].swapaxes(0, 1) if name == "x" else given[factor]
        spoil(rng, kind, given[image], turned)
        LAYER.check(op, name, given, most_terms=MOST_TERMS)


def test_an_outlier_costs_its_neighbours_no_digits(op, rng):
    given = LAYER.draw(rng)
    a_few(rng, given["x"], 1e4, 3)
    LAYER.check(op, "y", given, most_terms=40)


@pytest.mark.parametrize(("channels", "contrast"), [(64, 20), (64, 100), (1, 1), (1, 25)])
def test_half_the_channels_of_a_large_pixel_cancel_the_rest(op, rng, channels, contrast):
    """The other pixels have that many channels that are not 0."""
    for step in 4, 5, 7:
        given = LAYER.draw(rng)
        image = 1 + alike(rng, given["x"], [1]) / 10
        given["x"] = image * (np.arange(64) < channels)[:, None, None]
        given["x"][..., 1::step, 2::step] = contrast * image[..., 1::step, 2::step]
        given["w"][...] = 0.5 + alike(rng, given["w"], [1, 2, 3])
        given["w"][:, 32:] *= -1
        LAYER.check(op, "y", given, most_terms=MOST_TERMS)
