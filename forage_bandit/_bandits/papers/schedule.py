"""The blocks and credibility levels of Srivastava, Reverdy and Leonard, sections II-B and III-A."""

import math
from statistics import NormalDist

K = math.sqrt(2 * math.pi * math.e)
_inverse_cdf = NormalDist().inv_cdf


def credible_width(time: float, exponent: float = 1.0, arms: int = 1) -> float:
    """The standard normal's 1 - 1/(K t^exponent) quantile, with that tail shared among `arms`."""
    return -_inverse_cdf(time ** -exponent / K / arms)  # The upper tail would round to 1.


def block_length(time: int) -> int:
    """The length of a block that starts at `time`: its frame's number, cut at the frame's end."""
    frame = time.bit_length()
    return min(frame, (1 << frame) - time)
