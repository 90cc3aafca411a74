"""A convolution's three tensors, each checked against a loop over the taps in float64."""

from dataclasses import dataclass

import numpy as np
from aclnn import f32
from arrays import assert_close, assert_only_written, poisoned, scattered

f64 = np.dtype("float64")


@dataclass
class Case:
    """An ordinary convolution. Channels and filters are those of one group."""

    images: int
    groups: int
    channels: int
    filters: int
    pixels: tuple
    taps: tuple
    stride: tuple | int = 1
    padding: tuple | int = 0
    dilation: tuple | int = 1

    def __post_init__(self):
        for name in ("pixels", "taps", "stride", "padding", "dilation"):
            setattr(self, name, np.broadcast_to(getattr(self, name), len(self.pixels)))
        room = self.pixels + 2 * self.padding - (self.taps - 1) * self.dilation - 1
        self.positions, self.extra = room // self.stride + 1, room % self.stride
        self.shapes = {
            "x": (self.images, self.groups * self.channels, *self.pixels),
            "w": (self.groups * self.filters, self.channels, *self.taps),
            "y": (self.images, self.groups * self.filters, *self.positions),
        }

    def draw(self, rng, dtype=f32):
        if np.dtype(dtype).kind in "iu":
            info = np.iinfo(dtype)
            return {k: rng.integers(info.min, info.max, s, dtype) for k, s in self.shapes.items()}
        return {k: rng.standard_normal(s).astype(dtype) for k, s in self.shapes.items()}

    def exact(self, name, given):
        """One of the three tensors from the other two, in their type."""
        n, g = self.images, self.groups
        x = np.pad(given["x"], [(0, 0)] * 2 + [(p, p) for p in self.padding])
        x = x.reshape(n, g, -1, *x.shape[2:])
        w = given["w"].reshape(g, self.filters, self.channels, *self.taps)
        y = given["y"].reshape(n, g, self.filters, -1)
        out = np.zeros_like({"x": x, "w": w, "y": y}[name])
        for tap in np.ndindex(*self.taps):
            first = tap * self.dilation
            seen = (..., *map(slice, first, first + self.positions * self.stride, self.stride))
            pixels = x[seen].reshape(n, g, self.channels, -1)
            taps = np.ascontiguousarray(w[(..., *tap)])
            if name == "y":
                out += taps @ pixels
            elif name == "w":
                out[(..., *tap)] = (y @ pixels.mT).sum(0)
            else:
                out[seen] += (taps.mT @ y).reshape(out[seen].shape)
        if name == "x":
            out = out[(..., *map(slice, self.padding, self.padding + self.pixels))]
        return out.reshape(self.shapes[name])

    def run(self, op, name, given, out, bias=None, transposed=False):
        """As an ordinary or a transposed convolution, or as a gradient of either."""
        lists = (each.tolist() for each in (self.stride, self.padding, self.dilation))
        settings = *lists, transposed, self.extra.tolist(), self.groups
        image, result = "yx" if transposed else "xy"
        if name == result:
            op.Convolution(given[image], given["w"], bias, *settings, out, 0)
            return
        wanted = [name == image, name == "w", False]
        tensors = given[result], given[image], given["w"], None
        outs = (out if each else None for each in wanted)
        op.ConvolutionBackward(*tensors, *settings, wanted, 0, *outs)

    def check(self, op, name, given, out=None, bias=None, transposed=False, most_terms=80):
        """Within the bound of a sum in f32, which for a long one is that of its blocks."""
        if out is None:
            out = poisoned(self.shapes[name], given[name].dtype)
        self.run(op, name, given, out, bias, transposed)
        wide = {k: v.astype(np.int64 if v.dtype.kind in "iu" else f64) for k, v in given.items()}
        added = 0 if bias is None else bias.astype(wide[name].dtype)
        added = np.reshape(added, (-1, *[1] * len(self.pixels)))
        expected = self.exact(name, wide) + added
        if out.dtype.kind in "iu":
            assert_close(out, expected.astype(out.dtype))
            return out
        sizes = {k: np.nan_to_num(abs(v), posinf=0) for k, v in wide.items()}
        terms = {"y": self.channels, "x": self.filters}.get(name, 0) * self.taps.prod()
        terms = 1 + (terms or self.images * self.positions.prod())
        unit = 2.0**-52 if out.dtype == f64 else 2.0**-24
        slack = min(terms, most_terms) * unit * (self.exact(name, sizes) + abs(added))
        assert_close(out, expected, slack=slack)
        return out


def channels_last(array):
    return np.moveaxis(np.ascontiguousarray(np.moveaxis(array, 1, -1)), -1, 1)


def check_in_any_layout(op, rng, case, dtype, other=None, dense=False):
    """`other` is the weight's type, if it has its own."""
    for name in "yxw":
        place = rng.choice([np.array, channels_last, lambda each: scattered(rng, each)])
        place = np.array if dense else place
        given = case.draw(rng, dtype)
        given = {k: place(v.astype(other) if other and k == "w" else v) for k, v in given.items()}
        out, transposed = place(poisoned(case.shapes[name], dtype)), bool(rng.integers(2))
        biased = name == "yx"[transposed] and rng.integers(2)
        bias = scattered(rng, given[name][(0, ..., *[0] * len(case.taps))]) if biased else None
        case.check(op, name, given, out, bias, transposed)
        assert_only_written(out)
