"""The floor as pixels, with every part that holds no estimate shown for what it is."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from .._maps.grid import Grid, to_cells, to_world
from .._maps.polygon import inside
from .._maps.raster import PatchRaster
from .._mission.floor.patch_map import PatchMap
from .floor import UNKNOWN, WALL, corners

Box = tuple[float, float, float, float]  # The least x and y, and the greatest.
SHADES = 100  # The colours of a scale. With the looks, plain and darkened, they fill a palette.
_MARGIN = 0.035  # Of the picture's longer side, so that no mark is cut at its edge.
_ASPECTS = 0.85, 2.2  # The least and the greatest width over height.
_FEWEST_ACROSS = 450  # Pixels. With fewer the patterns would be coarse.
_MOST_PIXELS = 700_000


class Look(NamedTuple):
    """A pattern tells it apart in grey too."""

    name: str
    colour: tuple[int, int, int]
    pattern: str = ''


LOOKS = {
    'unknown': Look('Not on the map', UNKNOWN), 'wall': Look('Wall or obstacle', WALL),
    'tight': Look('Too tight for the robot', (112, 117, 124)),
    'unreachable': Look('Unreachable', (246, 205, 170), 'cross'),
    'keepout': Look('Kept out', (226, 196, 232), 'falling'),
    'outside_polygon': Look('Outside the search area', (214, 208, 186), 'level'),
    'set_aside': Look('Set aside: not reached', (240, 170, 160), 'upright'),
    'nooks': Look('A nook that the robot could not enter', (150, 110, 100), 'upright'),
    'avoided': Look('Avoided: too high, or the sensor falls silent', (230, 110, 60), 'cross'),
    'unread': Look('Not read, only estimated', (255, 255, 255), 'dots'),
    'read': Look('Read', (200, 222, 240)),
    'clear': Look('Clear', (150, 208, 160)),
    'known': Look('Known', (150, 188, 222)),
    'hot': Look('Hot spot, or its slope', (240, 84, 74), 'chequer'),
    'source': Look('Beside a source', (236, 130, 190), 'falling'),
    'beyond': Look('Another channel is beyond its limit', (245, 140, 70), 'rising'),
    'undecided': Look('Undecided', (200, 160, 240), 'rising'),
    'glanced': Look('Read, but too little to decide', (250, 200, 90), 'grid'),
    'unchecked': Look('Not checked', (253, 240, 190), 'dots')}
CODE = {name: code for code, name in enumerate(LOOKS)}
_PATTERNS = '', 'rising', 'falling', 'cross', 'level', 'upright', 'grid', 'chequer', 'dots'
_DARKENED = 0.72


def _patterns(shape: tuple[int, ...], size: int) -> np.ndarray:
    """For each pixel, a bit for each of _PATTERNS that darkens it."""
    rows, columns = (each // size for each in np.ogrid[:shape[0], :shape[1]])
    rising = (rows - columns) % 6 == 0
    falling = (rows + columns) % 6 == 0
    masks = (rising, falling, rising | falling, rows % 5 == 0, columns % 4 == 0,
             (rows % 6 == 0) | (columns % 6 == 0), (rows // 2 + columns // 2) % 2 == 0,
             (rows % 5 == 1) & (columns % 5 == 1))
    return np.array(sum(mask << bit for bit, mask in enumerate(masks, 1)), np.uint16)


def swatch(look: Look) -> Image.Image:
    darkened = _patterns((16, 16), 1) >> _PATTERNS.index(look.pattern) & 1
    return Image.fromarray((np.where(darkened, _DARKENED, 1)[::-1, :, None] * look.colour
                            ).astype(np.uint8))


class Plan:
    """Its `frame` is upright, and holds all the free floor and the `box`.

    `part` has for each pixel its patch, or else the number of patches plus the code of its look.
    `off_the_patches` has the square metres of the free floor that is part of no patch, by its look.
    """

    def __init__(self, patches: PatchMap, polygons: Sequence[Sequence[float]], box: Box) -> None:
        cells = patches.cells
        self.count = patches.count
        raster = PatchRaster(cells, whole=True)
        points = cells.other_floors()[0]
        pieces = np.full(len(cells.node_of_label), CODE['tight'])
        pieces[cells.other_rooms] = np.where(
            np.any([inside(polygon, points) for polygon in polygons], axis=0), CODE['unreachable'],
            CODE['outside_polygon'])
        self.off_the_patches = {
            name: float(cells.piece_areas[(pieces == CODE[name]) & (cells.node_of_label < 0)].sum())
            for name in ('unreachable', 'outside_polygon', 'tight')} | {
            'keepout': patches.keepout_area}
        self.free_floor = np.count_nonzero(cells.free) * patches.grid.resolution ** 2
        labels, free, room = map(raster.sample, (cells.labels, cells.free, cells.room))
        base = pieces[labels]
        for name in ('unreachable', 'outside_polygon'):  # A room is drawn up to its walls.
            base[ndimage.binary_dilation(base == CODE[name], iterations=raster.fringe,
                                         mask=free & (labels == 0))] = CODE[name]
        kept_out = free & ~room & (patches.keepout is not None)
        walls = raster.frame.data >= cells.threshold
        part = self.count + np.select([walls, kept_out, free],
                                      [CODE['wall'], CODE['keepout'], base], CODE['unknown'])
        part = np.where(walls | kept_out | (raster.patch < 0), part, raster.patch)

        self.frame = _upright(raster.frame, box)
        shape = self.frame.data.shape
        self.part = ndimage.map_coordinates(
            part, np.floor(to_cells(raster.frame, *to_world(self.frame, *np.indices(shape)))),
            np.int32, order=0, cval=self.count + CODE['unknown'])
        # A wall that is thinner than a pixel must still show.
        rows, columns = to_cells(self.frame, *to_world(raster.frame, *np.nonzero(walls)))
        self.part[rows.astype(int), columns.astype(int)] = self.count + CODE['wall']
        self._patterns = _patterns(shape, max(1, round(max(shape) / 450)))
        self._shown = np.bincount(self.part.ravel(), minlength=self.count + len(LOOKS)) > 0

    def _of_parts(self, looks: np.ndarray) -> np.ndarray:
        return np.r_[looks, np.arange(len(LOOKS))]

    def looks_in(self, looks: np.ndarray) -> list[str]:
        """The names of those in a picture whose patches have these looks."""
        return [list(LOOKS)[code] for code in np.unique(self._of_parts(looks)[self._shown])]

    def picture(self, looks: np.ndarray, unmapped: np.ndarray | None,
                shares: np.ndarray | None = None, colours: np.ndarray | None = None) -> Image.Image:
        """`looks` has the code of each patch. Where one was read or estimated, its share picks one
        of the SHADES `colours`. The `unmapped` pixels are left out."""
        looks = self._of_parts(looks)
        palette = np.array([look.colour for look in LOOKS.values()])
        shades = looks
        if shares is not None and colours is not None:
            shares = np.r_[shares, np.full(len(LOOKS), np.nan)]
            shades = np.where(np.isin(looks, (CODE['read'], CODE['unread'])) & np.isfinite(shares),
                              len(LOOKS) + np.nan_to_num(shares) * (SHADES - 0.5), looks)
            palette = np.r_[palette, colours]
        bits = np.array([1 << _PATTERNS.index(look.pattern) for look in LOOKS.values()], np.uint16)
        pixels = (2 * shades.astype(np.uint8))[self.part] + (
            self._patterns & bits[looks][self.part] > 0)
        if unmapped is not None:
            pixels[unmapped] = 2 * CODE['unknown']
        picture = Image.fromarray(pixels[::-1])
        picture.putpalette(np.c_[palette, _DARKENED * palette].astype(np.uint8).tobytes())
        return picture


def _upright(floor: Grid, box: Box) -> Grid:
    """Its pixels lie in line with those of the floor, unless that is turned or is too small."""
    points = np.r_[corners(floor), np.reshape(box, (2, 2))]
    size = np.ptp(points, axis=0)
    size += 2 * _MARGIN * size.max()
    size = np.maximum(size, size[::-1] * (_ASPECTS[0], 1 / _ASPECTS[1]))
    resolution = max(floor.resolution / math.ceil(_FEWEST_ACROSS * floor.resolution / size.max()),
                     math.sqrt(size.prod() / _MOST_PIXELS))
    low = (points.min(axis=0) + points.max(axis=0) - size) / 2
    x, y = (low - (low - floor.origin[:2]) % resolution).tolist()
    return Grid(np.zeros(np.ceil(size[::-1] / resolution).astype(int) + 1), resolution, (x, y, 0.0))


# A live page is drawn again and again on one floor.
plan_of = lru_cache(maxsize=1)(Plan)
