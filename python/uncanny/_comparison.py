"""How far a result is from what was expected, for golden tests and case sets."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .atb._library import float_limits

CHUNK = 1 << 15  # elements, so that the temporaries stay in the cache
LEAST_NOISE = 2.0**-17  # what work in f32 may lose, as a share of the numbers that it works on


@dataclass
class Comparison:
    share: float = 0.0  # the worst error, over what is allowed there
    mismatch: str | None = None


def _is_float(dtype: np.dtype[Any]) -> bool:
    return dtype.kind not in "biu"


def _chunks(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    flat = array.reshape(-1)
    return (flat[start : start + CHUNK] for start in range(0, flat.size, CHUNK))


def _mean_size(array: NDArray[Any]) -> float:
    sizes = (np.abs(chunk.astype(np.float64)) for chunk in _chunks(array))
    return sum(float(each[np.isfinite(each)].sum()) for each in sizes) / max(array.size, 1)


def _default_tolerance(found: NDArray[Any], expected: NDArray[Any]) -> tuple[float, float]:
    """One rounding of the result, and the noise of the work on either side."""
    if not _is_float(found.dtype) and not _is_float(expected.dtype):
        return 0, 0
    noise = LEAST_NOISE
    if _is_float(expected.dtype):
        noise = max(noise, 4 * float(float_limits(expected.dtype).eps))
    if not _is_float(found.dtype):
        return noise, noise * _mean_size(expected) + 0.5
    limits = float_limits(found.dtype)
    noise = max(noise, float(limits.eps) / 4)  # Work for a 16-bit result may have fewer digits.
    floor = noise * _mean_size(expected) + float(limits.smallest_subnormal)
    return noise + float(limits.eps), floor


def _shares(found: NDArray[Any], expected: NDArray[Any], rtol: float, atol: float) -> NDArray[Any]:
    wide = expected.astype(np.float64)
    shares = np.abs(found.astype(np.float64) - wide) / (atol + rtol * np.abs(wide))
    if (doubts := np.flatnonzero(~(shares <= 1))).size:
        ours, theirs = found[doubts], expected[doubts]
        if _is_float(found.dtype):
            # An infinity is also the right rounding of what is too large for the type.
            same = (ours == wide[doubts]) | (np.isinf(ours) & (ours == theirs.astype(ours.dtype)))
            same |= np.isnan(ours) & np.isnan(wide[doubts])
        else:
            same = ours == theirs
        shares[doubts] = np.where(same, 0, np.nan_to_num(shares[doubts], nan=np.inf, posinf=np.inf))
    return np.asarray(shares)


def compare(
    found: NDArray[Any],
    expected: NDArray[Any],
    rtol: float | None = None,
    atol: float | None = None,
) -> Comparison:
    """An element may be off by atol + rtol |expected|. Give either, and the other is 0."""
    if found.shape != expected.shape:
        shapes = f"the shape is {list(found.shape)}; expected {list(expected.shape)}"
        return Comparison(np.inf, shapes)
    if rtol is None and atol is None:
        rtol, atol = _default_tolerance(found, expected)
    rtol, atol = rtol or 0, atol or 0
    count, worst, worst_rank = 0, 0, (0.0, 0.0)
    with np.errstate(all="ignore"):
        for number, (ours, theirs) in enumerate(
            zip(_chunks(found), _chunks(expected), strict=True)
        ):
            shares = _shares(ours, theirs, rtol, atol)
            count += int(np.count_nonzero(shares > 1))
            at = int(shares.argmax())
            error = 0.0
            if shares[at] == np.inf:  # With no tolerance all are, so the largest error counts.
                errors = np.abs(ours.astype(np.float64) - theirs.astype(np.float64))
                errors = np.where(shares == np.inf, np.where(np.isnan(errors), np.inf, errors), -1)
                at, error = int(errors.argmax()), float(errors.max())
            if (float(shares[at]), error) > worst_rank:
                worst, worst_rank = number * CHUNK + at, (float(shares[at]), error)
    if not count:
        return Comparison(worst_rank[0])
    index = tuple(int(each) for each in np.unravel_index(worst, found.shape))
    ours, theirs = found[index].item(), expected[index].item()
    return Comparison(
        worst_rank[0],
        f"{count} of {found.size} elements differ; the worst is at {list(index)}: found {ours}, "
        f"expected {theirs}, to within {atol + rtol * abs(theirs):.3g}",
    )
