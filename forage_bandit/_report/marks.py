"""The marks and the lines that are drawn over a map, and where the marks' labels go."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._checks import Point
from .._maps.grid import Grid
from .floor import corners

SOURCE = '#2a16b8'
LEAST_WIDTH = 340  # Of a map, in pixels.
OF_A_PATCH = 'best', 'peak', 'spot'  # The level of such a place is that of its whole patch.
# The labels are placed so that they are free at each of these widths of the map, in pixels.
_WIDTHS = np.array([LEAST_WIDTH, 440, 580, 760, 1000])
_SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (0.5, 1), (-0.5, 1), (0.5, -1), (-0.5, -1),
                   (1, 1), (-1, 1), (1, -1), (-1, -1)])
_GAPS = 9, 18, 29, 44  # The pixels between a mark and its label. All but the first need a leader.
# The most that a letter of a name, and a figure of a scale, is wide and high, in pixels.
_LETTER = np.array([8.4, 16.0])
_FIGURE = np.array([7.4, 14.0])
_MARK = 8.0  # Pixels from its middle to its edge.
_WIDEST_RING = 28.0  # Pixels. A label keeps off a circle of up to this radius, lest it hide it.
_MOST_LABELS = 40
_SLIGHT = 'source', 'stand', 'true'  # These hide so little that they keep their size in a crowd.


class Mark(NamedTuple):
    """One with no `kind` is only text. The `radius` is that of a circle round it, in metres."""

    kind: str
    point: Point
    name: str
    radius: float = 0.0


class Sign(NamedTuple):
    """How a kind of mark looks. Each has a shape of its own, which tells it apart in grey too."""

    meaning: str
    outline: np.ndarray  # Its corners in pixels, with y upward.
    fill: str = 'black'
    edge: str = 'white'


def _polygon(count: int, radii: Sequence[float], degrees: float = 90) -> np.ndarray:
    angles = np.radians(degrees + np.arange(count) * 360 / count)
    return np.resize(radii, count)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


SIGNS = {
    'best': Sign('Best spot', _polygon(10, (12, 5))),
    'peak': Sign('Lesser spot', _polygon(4, [8]), 'white', 'black'),
    'spot': Sign('Hot spot', _polygon(4, [10])),
    'exceedance': Sign('Reading to check', _polygon(3, [9])),
    'undecided': Sign('Undecided', _polygon(4, [8], 45), 'white', 'black'),
    'refuted': Sign('Refuted', _polygon(3, [8], 270), 'white', 'black'),
    'change': Sign('Change', _polygon(5, [8]), SOURCE),
    'source': Sign('Source; its circle holds it with a chance of 95%', _polygon(16, [5]), SOURCE),
    'stand': Sign('Nearest place to stand', _polygon(16, [4]), 'white', 'black'),
    'true': Sign('The truth', _polygon(8, (11, 2.5), 45), '#00e5ff', 'black')}


class Line(NamedTuple):
    points: np.ndarray  # Rows of x and y. One of nan parts two pieces.
    colour: str
    width: float = 1.0
    dashes: tuple[float, ...] = ()
    meaning: str = ''  # For the key.
    look: str = ''  # A name by which the page's script finds it.


def joined(pieces: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([part for piece in pieces for part in (piece, [(np.nan, np.nan)])])


def rings(marks: Sequence[Mark]) -> list[Line]:
    """The marks' circles, which are to scale. Each has a white rim, to show on any colour."""
    circle = _polygon(48, [1])[[*range(48), 0]]
    pieces = [mark.point + mark.radius * circle for mark in marks if mark.radius]
    return [Line(joined(pieces), colour, width, look='ring')
            for colour, width in (('white', 4), (SOURCE, 2)) if pieces]


class Placed(NamedTuple):
    mark: Mark
    size: float  # It is less than 1 for a mark that would cover another.
    text: str  # It is the name, or in a crowd its number, or nothing.
    offset: Point  # Of the text's middle, in pixels, with y upward.
    leader: Point | None  # Where a line from the mark meets the text, if that lies far off.


def placed(marks: Sequence[Mark], frame: Grid) -> list[Placed]:
    """No label is cut by the frame, or covers a mark or a label that comes before it."""
    low, high = corners(frame)
    scales = _WIDTHS[:, None] / (high - low)[0]
    # These arrays have the axes mark, width of the map, and x or y.
    at = (np.reshape([mark.point for mark in marks], (-1, 1, 2)) - low) * scales
    reaches = (np.reshape([mark.radius for mark in marks], (-1, 1, 1)) * scales).clip(_MARK)
    reaches = np.where(reaches > _WIDEST_RING, _MARK, reaches).repeat(2, axis=2)
    shaped = np.array([bool(mark.kind) for mark in marks], bool)
    middles, halves = at[shaped], reaches[shaped]
    solid = at[[mark.kind not in ('', 'true') for mark in marks], 0]
    result = []
    for index, mark in enumerate(marks):
        crowded = mark.kind not in _SLIGHT and np.sum(
            (abs(solid - at[index, 0]) < 1.6 * _MARK).all(axis=1)) > 1
        found = Placed(mark, 0.55 if crowded else 1.0, '', (0.0, 0.0), None)
        texts = [mark.name, *re.findall(r'(?<= )\d+$', mark.name)]
        labelled = mark.kind != 'stand' and (not mark.kind or index < _MOST_LABELS)
        for text in texts if labelled else ():
            half = (_LETTER if mark.kind else _FIGURE) * (len(text), 1) / 2
            offsets = (np.concatenate([_SIDES * (half + gap) for gap in _GAPS]) if mark.kind
                       else np.zeros((1, 2)))
            tried = at[index] + offsets[:, None]
            inside = ((tried >= half) & (tried <= (high - low) * scales - half)).all(axis=(1, 2))
            free = (abs(tried[:, None] - middles) >= halves + half).any(axis=3).all(axis=(1, 2))
            if (inside & free).any():
                first = int((inside & free).argmax())
                offset = offsets[first]
                leader = tuple(offset - offset.clip(-half, half)) if first >= len(_SIDES) else None
                found = found._replace(text=text, offset=tuple(offset.tolist()), leader=leader)
                middles = np.r_[middles, tried[[first]]]
                halves = np.r_[halves, np.broadcast_to(half, halves.shape[1:])[None]]
                break
        result.append(found)
    return result
