"""The map of where the sources may be."""

import numpy as np

from ...._maps.grid import Grid, to_cells
from .candidates import SourcePosterior

_SHOWN = 0.99  # The likeliest places are drawn, up to this share of each source's chance.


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
