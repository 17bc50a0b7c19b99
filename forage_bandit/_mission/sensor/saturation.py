"""Notices readings that cannot be in proportion to the power that reaches the sensor."""

import numpy as np

from ..evidence.squares import on_scale
from ..reasons import Remark, Reservation


def out_of_proportion(squares: np.ndarray, sign: float, counted: bool) -> list[Remark]:
    """Why they cannot, if that shows. `counted` says that they are counts or a dose rate."""
    tops = squares['top'][on_scale(squares)]
    if counted and (tops < 0).any():
        return [Remark(Reservation.NEGATIVE_COUNTS)]
    # The highest value of a sound sensor is also its rarest.
    values, counts = np.unique(tops, return_counts=True)
    if len(values) > 2 and counts[-1] > 2 * counts[-2] + 2:
        return [Remark(Reservation.SATURATION, value=sign * values[-1])]
    return []
