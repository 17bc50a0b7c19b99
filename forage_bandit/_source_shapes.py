"""What RViz and the report both draw of the sources: where they may be, and the airflow."""

import numpy as np

from ._maps.grid import Grid, to_cells
from ._mission.searches.sources.candidates import SourcePosterior
from ._mission.searches.sources.gas.leak import LeakPosterior

_SHOWN = 0.99  # The likeliest places are drawn, up to this share of each source's chance.
_MOST_UNKNOWN = 0.6  # The flow is drawn where no more than this share of it is unknown.
# About the most arrows that are drawn, and the seconds of flow that each shows.
_MOST_ARROWS = 400
_SECONDS_LONG = 3.0


def whereabouts(posterior: SourcePosterior, frame: Grid) -> np.ndarray:
    """For each cell of a grid, the chance that a source lies at a less likely place than this.

    So 1 is the likeliest place, and the cells over 0.05 together hold the source in 95% of cases.
    """
    picture = np.zeros(frame.data.shape)
    for candidate in posterior.named:
        where = candidate.where
        order = np.argsort(-where.chances / where.sides ** 2)
        before = where.chances[order].cumsum() - where.chances[order]
        shown = order[before < _SHOWN]
        middles = np.transpose(to_cells(frame, *where.places[shown].T))
        halves = where.sides[shown, None] / frame.resolution / 2
        boxes = np.c_[np.floor(middles - halves), np.ceil(middles + halves)].clip(0).astype(int)
        for (top, left, bottom, right), share in zip(boxes.tolist(), 1 - before, strict=False):
            box = picture[top:bottom, left:right]
            np.maximum(box, share, out=box)
    return picture


def airflow_arrows(posterior: SourcePosterior | None) -> np.ndarray:
    """Pairs of points (x, y), for the lines of arrows that show three seconds of the flow."""
    if not isinstance(posterior, LeakPosterior):
        return np.zeros((0, 2))
    flow = posterior.flow
    air = flow.air
    shown = np.flatnonzero((flow.unknown <= _MOST_UNKNOWN) & (air.areas > air.side ** 2 / 2))
    spacing = air.side * max(2, np.ceil(np.sqrt(len(shown) / _MOST_ARROWS)))
    shown = shown[np.unique(air.places[shown] // spacing, axis=0, return_index=True)[1]]
    ways = flow.velocities[shown] * _SECONDS_LONG
    ways *= np.minimum(1, 1.5 * spacing / (abs(ways) + 1e-9))
    tips = air.places[shown] @ [1, 1j] + ways / 2
    ends = np.column_stack([tips - ways, tips, tips - ways * (0.3 + 0.15j), tips,
                            tips - ways * (0.3 - 0.15j), tips])[abs(ways) > 0.1].ravel()
    return np.column_stack([ends.real, ends.imag])
