"""Lines of equal reading over a floor."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy import ndimage

from .._maps.grid import to_world
from .floor import round_values
from .plan import Plan

_LEVELS = 6
_MOST_SAMPLES = 200  # Along each side of the floor.


class Contour(NamedTuple):
    level: float
    is_limit: bool
    lines: list[np.ndarray]  # Each has rows of x and y. The longest comes first.


def contours(plan: Plan, values: np.ndarray, patch_size: float,
             limit: float | None) -> list[Contour]:
    """At round values and at the limit. `values` are those of the patches."""
    known = values[np.isfinite(values)]
    if not (len(known) and np.ptp(known)):
        return []
    low, high = known.min(), known.max()
    levels = round_values(low, high, _LEVELS)
    if 0 < 30 * low < high:  # Even steps would show nothing of the lower decades.
        decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high))
        levels = np.outer(decades, (1, 3) if len(decades) < 5 else 1).ravel().tolist()
    levels = sorted(each for each in {*levels, limit} if each is not None and low < each < high)
    stride = 1 + max(plan.part.shape) // _MOST_SAMPLES
    painted = np.r_[values, np.nan][plan.part[::stride, ::stride].clip(max=plan.count)]
    on_floor = np.isfinite(painted)
    # The steps between patches are blurred, but not so much that a small peak is lost.
    blur = 0.35 * patch_size / plan.frame.resolution / stride
    sums, shares = (ndimage.gaussian_filter(each, blur)
                    for each in (np.nan_to_num(painted), on_floor.astype(float)))
    if not levels or min(painted.shape) < 2:
        return []
    drawn = Figure().add_subplot().contour(
        np.ma.array(sums / shares.clip(1e-9), mask=~on_floor), levels)
    return [Contour(level, level == limit,
                    [np.column_stack(to_world(plan.frame, *(stride * line.T[::-1])))
                     for line in sorted(lines, key=len, reverse=True) if len(line) > 1])
            for level, lines in zip(levels, drawn.allsegs, strict=True)
            if any(len(line) > 1 for line in lines)]
