"""Softmax, cross entropy, the RMS and group norms and rotary embedding, against float64."""

import ml_dtypes
import numpy as np
import pytest
from aclnn import FLOATS, INVALID, Refused, bf16, f16, f32
from arrays import assert_close, assert_only_written, poisoned, scattered

each_type = pytest.mark.parametrize("dtype", FLOATS, ids=str)
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
LENGTHS = (1, 3, 16, 37, 576, 2500)


def wide(array):
    return array.astype(np.float64)


def assert_rows(found, expected, axis=-1):
    """Within 8 ULP of the row's largest result in f32, and 1 in the 16-bit types."""
    largest = np.abs(np.nan_to_num(expected)).max(axis, keepdims=True)
    assert_close(found, expected, 8 if found.dtype == f32 else 1, largest)


def softmax(x, axis=-1):
    weights = np.exp(wide(x) - wide(x).max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)


@each_type
def test_softmax(op, rng, dtype):
    for length in LENGTHS:
        x = (rng.normal(size=(4, length)) * [[0.1], [3], [30], [3000]]).astype(dtype)
        x[:, 1:][rng.random((4, length - 1)) < 0.2] = -np.inf
        y = poisoned(x.shape, dtype)
        op.Softmax(x, -1, y)
        assert_rows(y, softmax(x))
        op.Softmax(x, 1, x)
        assert x.tobytes() == y.tobytes()


def test_softmax_of_special_rows(op):
    most = np.finfo(f32).max
    rows = [[most, -most, most], [-most] * 3, [-np.inf] * 3, [0, np.nan, 1], [0, np.inf, 1]]
    x = np.array(rows, f32)
    y = poisoned(x.shape, f32)
    op.Softmax(x, 1, y)
    assert_rows(y, softmax(x))
    lone = np.array(5, f32)
    op.Softmax(lone, 0, lone)
    assert lone == 1


def test_softmax_keeps_what_rounding_a_difference_loses(op):
    x = np.full(100_000, -8.5, f32)
    x[0] = 2**-21 * 0.99
    y = poisoned(x.shape, f32)
    op.Softmax(x, 0, y)
    assert_close(y[:1], softmax(x)[:1], 3)


@each_type
def test_cross_entropy(op, rng, dtype):
    for length in LENGTHS:
        x = scattered(rng, (rng.normal(size=(3, length)) * [[1], [10], [100]]).astype(dtype))
        labels = softmax(rng.normal(size=x.shape)).astype(dtype)
        loss, gradient = scattered(rng, poisoned(3, dtype)), poisoned(x.shape, dtype)
        op.SoftmaxCrossEntropyWithLogits(x, labels, loss, gradient)
        shifted = wide(x) - wide(x).max(-1, keepdims=True)
        surprise = np.log(np.exp(shifted).sum(-1, keepdims=True)) - shifted
        assert_close(loss, (wide(labels) * surprise).sum(-1), 4 if dtype == f32 else 1)
        largest = np.maximum(softmax(x), wide(labels)).max(-1, keepdims=True)
        assert_close(gradient, softmax(x) - wide(labels), 8 if dtype == f32 else 1, largest)


def rms_norm(x, gamma, eps):
    axes = tuple(range(-gamma.ndim, 0))
    rstd = 1 / np.sqrt(np.square(wide(x)).mean(axes, keepdims=True) + eps)
    return wide(x) * rstd * wide(gamma), rstd


@each_type
def test_rms_norm(op, rng, dtype):
    for length in LENGTHS:
        x = rng.normal(size=(2, 5, length)).astype(dtype)
        gamma = rng.normal(size=length).astype(f32 if length % 2 else dtype)
        expected, expected_rstd = rms_norm(x, gamma, 1e-5)
        y, rstd = poisoned(x.shape, dtype), poisoned((2, 5, 1), f32)
        op.RmsNorm(x, gamma, 1e-5, y, rstd)
        assert_rows(y, expected)
        assert_close(rstd, expected_rstd, 1)
        op.RmsNorm(x, gamma, 1e-5, x, poisoned((2, 5), f32))
        assert x.tobytes() == y.tobytes()


@each_type
def test_rms_norm_over_two_axes_of_any_layout(op, rng, dtype):
    x = scattered(rng, rng.normal(size=(2, 3, 4, 9)).astype(dtype))
    gamma = scattered(rng, rng.normal(size=(4, 9)).astype(f16))
    expected, expected_rstd = rms_norm(x, gamma, 0.5)
    y, rstd = scattered(rng, poisoned(x.shape, dtype)), scattered(rng, poisoned((3, 2), f32))
    op.RmsNorm(x, gamma, 0.5, y, rstd)
    assert_rows(y, expected, (2, 3))
    assert_close(rstd, expected_rstd.reshape(3, 2), 1)
    assert_only_written(y)
    assert_only_written(rstd)


@each_type
def test_rms_norm_of_any_finite_row(op, rng, dtype):
    info = ml_dtypes.finfo(dtype)
    sizes = [[float(info.max)], [float(info.smallest_subnormal) * 9], [float(info.tiny)], [0]]
    x = (rng.uniform(-1, 1, (4, 50)) * sizes).astype(dtype)
    gamma, y = np.ones(50, dtype), poisoned(x.shape, dtype)
    op.RmsNorm(x, gamma, 0.0, y, poisoned(4, f32))
    assert_rows(y, rms_norm(x, gamma, 0)[0])


def test_empty_rows(op):
    x, statistic = np.zeros((2, 0), f32), poisoned(2, f32)
    op.Softmax(x, 1, x)
    op.RmsNorm(x, np.zeros(0, f32), 1e-5, x, statistic)
    assert np.isnan(statistic).all()
    op.SoftmaxCrossEntropyWithLogits(x, x, statistic, x)
    assert (statistic == 0).all()


@each_type
@pytest.mark.parametrize("shared", ["nothing", "x1 and xOut", "x2, xOut and yOut"])
def test_add_rms_norm(op, rng, dtype, shared):
    x1, x2 = (scattered(rng, rng.normal(size=(3, 70)).astype(dtype)) for _ in range(2))
    gamma, rstd = rng.normal(size=70).astype(dtype), poisoned((3, 1), f32)
    total = (wide(x1) + wide(x2)).astype(dtype)
    x_out = {"nothing": poisoned(x1.shape, dtype), "x1 and xOut": x1}.get(shared, x2)
    y = x2 if x_out is x2 else poisoned(x1.shape, dtype)
    op.AddRmsNorm(x1, x2, gamma, 1e-6, y, rstd, x_out)
    expected, expected_rstd = rms_norm(total, gamma, 1e-6)
    assert_rows(y, expected)
    assert_close(rstd, expected_rstd, 1)
    assert y is x_out or (x_out == total).all()


def group_norm(x, groups):
    rows = wide(x).reshape(len(x), groups, -1)
    mean, rstd = rows.mean(-1), 1 / np.sqrt(rows.var(-1) + 1e-5)
    return ((rows - mean[..., None]) * rstd[..., None]).reshape(x.shape), mean, rstd


@each_type
@pytest.mark.parametrize("given", ["", "gamma", "beta", "gamma beta"])
def test_group_norm(op, rng, dtype, given):
    x = scattered(rng, rng.normal(3, 2, (2, 6, 5, 7)).astype(dtype))
    gamma, beta = (
        rng.uniform(-1, 1, 6).astype(dtype) if name in given else None for name in ("gamma", "beta")
    )
    y, mean, rstd = (scattered(rng, poisoned(each, dtype)) for each in (x.shape, (2, 3), (2, 3)))
    op.GroupNorm(x, gamma, beta, 2, 6, 35, 3, 1e-5, y, mean, rstd)
    expected, expected_mean, expected_rstd = group_norm(x, 3)
    expected *= 1 if gamma is None else wide(gamma)[:, None, None]
    expected += 0 if beta is None else wide(beta)[:, None, None]
    assert_rows(y, expected, (1, 2, 3))
    assert_rows(mean, expected_mean)
    assert_rows(rstd, expected_rstd)
    assert_only_written(y)


def test_group_norm_with_the_overlapping_statistics_of_ggml(op, rng):
    x, statistics = rng.normal(size=(1, 16, 3, 3)).astype(f32), poisoned((1, 10), f32)
    expected, _, rstd = group_norm(x, 8)
    op.GroupNorm(x, None, None, 1, 16, 9, 8, 1e-5, x, statistics[:, :8], statistics[:, 2:])
    assert_rows(x, expected, (1, 2, 3))
    assert_rows(statistics[:, 2:], rstd)


def test_layer_norm_as_ggml_calls_it(op, rng):
    x = rng.normal(size=(2, 3, 8, 70)).astype(f32)[:, :, ::2, :33]
    expected = (x - wide(x).mean(-1, keepdims=True)) / wide(x).std(-1, keepdims=True)
    op.LayerNorm(x, [33], None, None, 0.0, x, None, None)
    assert_rows(x, expected)


def rope(x, cos, sin, mode):
    pairs = wide(x).reshape(*x.shape[:-1], *((-1, 2) if mode else (2, -1)))
    first, second = np.split(pairs, 2, -1 if mode else -2)
    turned = np.concatenate([-second, first], -1 if mode else -2).reshape(x.shape)
    return wide(x) * wide(cos) + turned * wide(sin)


@each_type
@pytest.mark.parametrize("mode", [0, 1])
def test_rope(op, rng, dtype, mode):
    for size, table_type in [(2, dtype), (20, f32), (64, dtype), (64, f32), (102, bf16)]:
        angles = rng.uniform(0, 7, (1, 3, 1, size // 2))
        angles = angles.repeat(2, -1) if mode else np.tile(angles, 2)
        cos, sin = np.cos(angles).astype(table_type), np.sin(angles).astype(table_type)
        x = rng.normal(size=(2, 3, 4, size + 6)).astype(dtype)[..., :size]
        expected = rope(x, cos, sin, mode)
        y = scattered(rng, poisoned(x.shape, dtype))
        op.RotaryPositionEmbedding(scattered(rng, x), scattered(rng, cos), sin, mode, y)
        assert_rows(y, expected)
        assert_only_written(y)
        op.RotaryPositionEmbedding(x, cos, sin, mode, x)
        assert x.tobytes() == y.tobytes()


def ones(*shape, dtype=f32):
    return np.ones(shape, dtype)


def group_arguments(channels=4, group=2, statistics=(1, 2)):
    outputs = ones(1, 4, 3), ones(*statistics), ones(1, 2)
    return ones(1, 4, 3), None, None, 1, channels, 3, group, 1e-5, *outputs


def batch_arguments(x, training=True):
    return x, ones(3), None, None, None, training, 0.1, 1e-5, x.copy(), ones(3), ones(3)


def test_inference_needs_running_statistics(op):
    with pytest.raises(Refused, match="runningMean is null; it is required when training is false"):
        op.BatchNorm(*batch_arguments(ones(2, 3), False))


def test_batch_norm_stays_in_range(op):
    for pixels in 1, 20:
        x = np.array([[3e38, 1e-44, 2**23 + 1], [-3e38, -1e-44, 2**23]], f32)[..., None].repeat(
            pixels, 2
        )
        op.BatchNorm(x, None, None, None, None, True, 0.1, 0.0, x, None, None)
        assert (x[0] == 1).all()
        assert (x[1] == -1).all()


def test_an_empty_batch(op):
    x, running, none = ones(0, 3), ones(3), ones(0)
    op.BatchNorm(x, None, None, running, None, True, 0.1, 1e-5, x, None, None)
    assert running.tolist() == [1] * 3
    op.LayerNorm(x, [3], None, None, 1e-5, x, none, none)
    sums = poisoned((2, 3), f32)
    op.LayerNormBackward(x, x, [3], none, none, ones(3), ones(3), [True] * 3, x, *sums)
    assert not sums.any()


REFUSALS = [
    ("Softmax", (ones(2, 3), 2, ones(2, 3)), "dim is 2"),
    ("Softmax", (ones(2, dtype="i4"), 0, ones(2)), "self has type ACL_INT32"),
    ("Softmax", (ones(2, 3), 0, ones(3, 2)), r"out has shape \[3,2\]"),
    ("SoftmaxCrossEntropyWithLogits", (ones(2, 3), ones(2, 2), ones(2), ones(2, 3)), "labels"),
    ("SoftmaxCrossEntropyWithLogits", (ones(2, 3), ones(2, 3), ones(3), ones(2, 3)), "loss"),
    ("RmsNorm", (ones(2, 3), ones(2), 0.1, ones(2, 3), ones(2)), "end with the shape of gamma"),
    ("RmsNorm", (ones(2, 3), ones(3), -1.0, ones(2, 3), ones(2)), "eps is -1"),
    ("RmsNorm", (ones(2, 3), ones(3), 0.1, ones(2, 3), ones(3)), "rstdOut .* each row"),
    ("RmsNorm", (ones(3), ones(3), 0.1, ones(3), ones(1, dtype=f16)), "rstdOut has type"),
    ("AddRmsNorm", (ones(3), ones(1), ones(3), 0.1, ones(3), ones(1), ones(3)), "x2 has shape"),
    ("GroupNorm", group_arguments(channels=5), "N, C and HxW"),
    ("GroupNorm", group_arguments(group=3), "group is 3"),
    ("GroupNorm", group_arguments(statistics=(2, 1)), "meanOut has shape"),
    ("BatchNorm", batch_arguments(ones(3)), "input has shape"),
    ("BatchNorm", batch_arguments(ones(2, 4)), r"weight has shape \[3\]; expected \[4\]"),
    ("RotaryPositionEmbedding", (ones(4), ones(4), ones(4), 2, ones(4)), "mode is 2"),
    ("RotaryPositionEmbedding", (ones(3), ones(3), ones(3), 0, ones(3)), "multiple of 2"),
    ("RotaryPositionEmbedding", (ones(4), ones(4), ones(2), 0, ones(4)), "sin has shape"),
    ("RotaryPositionEmbedding", (ones(2, 4), ones(3, 4), ones(4), 0, ones(2, 4)), "cos has shape"),
]


def test_refusals(op):
    for name, arguments, words in REFUSALS:
        with pytest.raises(Refused, match=words) as refusal:
            op.run(name, *arguments)
        assert refusal.value.status == INVALID


def test_a_class_that_cannot_occur_adds_no_loss(op):
    logits = np.array([[-np.inf, 1, 2], [-np.inf, 1, 2]], f32)
    labels = np.array([[0, 0, 1], [1, 0, 0]], f32)
    loss, gradient = poisoned(2, f32), poisoned((2, 3), f32)
    op.SoftmaxCrossEntropyWithLogits(logits, labels, loss, gradient)
    assert_close(loss, [np.log1p(np.exp(-1)), np.inf], 2)
    assert_close(gradient, np.array([0, 1, np.e]) / (1 + np.e) - labels, 2, scale=1.0)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(2, 21, 300), (1, 3, 9), (1, 700, 45)])
def test_softmax_along_an_outer_axis(op, rng, dtype, shape):
    x = (4 * rng.standard_normal(shape)).astype(dtype)
    x[0, 1, :4] = -np.inf, np.inf, np.nan, 200
    logits = x.astype(np.float64) - x.astype(np.float64).max(1, keepdims=True)
    logarithms = logits - np.log(np.exp(logits).sum(1, keepdims=True))
    y = poisoned(shape, dtype)
    op.Softmax(x, 1, y)
    assert_close(y, np.exp(logarithms), 4)
    op.LogSoftmax(x, 1, x)
    assert_close(x, logarithms, 4, slack=2.0**-23)
