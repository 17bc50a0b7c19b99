"""The floor as pixels, with every part that holds no estimate shown for what it is."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from scipy import ndimage

from .._maps.grid import Grid, resample
from .._maps.polygon import inside
from .._maps.raster import PatchRaster
from .._mission.floor.patch_map import PatchMap
from .._mission.searches.sources.candidates import SourcePosterior
from .._source_shapes import whereabouts
from .floor import UNKNOWN, WALL, colour_scale

# Viridis has no white, and prints in grey as it looks. Its dark end would hide the walls.
_COLOURS = ListedColormap(colour_scale('viridis', 0, 1).to_rgba(np.linspace(0.25, 1, 192)))
_SOURCE = (230, 0, 130)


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
    'unread': Look('Not read, only estimated', (253, 240, 190), 'dots'),
    'read': Look('Read', (112, 170, 214)),
    'clear': Look('Clear', (128, 196, 140)),
    'hot': Look('Hot spot, or its slope', (250, 80, 80), 'chequer'),
    'undecided': Look('Undecided', (200, 160, 240), 'rising'),
    'glanced': Look('Read, but too little to decide', (250, 200, 90), 'grid'),
    'unchecked': Look('Not checked', (253, 240, 190), 'dots')}
CODE = {name: code for code, name in enumerate(LOOKS)}


def pattern(name: str, shape: tuple[int, ...], size: int) -> np.ndarray:
    rows, columns = (each // size for each in np.ogrid[:shape[0], :shape[1]])
    rising = (rows - columns) % 6 == 0
    falling = (rows + columns) % 6 == 0
    return np.broadcast_to({
        '': rows < 0, 'rising': rising, 'falling': falling, 'cross': rising | falling,
        'level': rows % 5 == 0, 'upright': columns % 4 == 0,
        'grid': (rows % 6 == 0) | (columns % 6 == 0),
        'chequer': (rows // 2 + columns // 2) % 2 == 0,
        'dots': (rows % 4 == 1) & (columns % 4 == 1)}[name], shape[:2])


def swatch(name: str) -> np.ndarray:
    pixels = np.full((18, 18, 3), LOOKS[name].colour, np.uint8)
    pixels[pattern(LOOKS[name].pattern, pixels.shape, 1)] //= 2
    return pixels


def readings_scale(low: float, high: float) -> Any:
    return ScalarMappable(Normalize(low, high), _COLOURS)


class Plan:
    """Pictures have the bottom row first. A picture of `looks` holds an index into LOOKS.

    `off_the_patches` has the square metres of the free floor that is part of no patch, by its look.
    """

    def __init__(self, patches: PatchMap, polygons: Sequence[Sequence[float]]) -> None:
        cells = patches.cells
        self._count = patches.count
        self.raster = PatchRaster(cells, whole=True)
        self.frame = self.raster.frame
        raster = self.raster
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
        self.walls = self.frame.data >= cells.threshold
        self._base = np.select([self.walls, kept_out, free],
                               [CODE['wall'], CODE['keepout'], base], CODE['unknown'])
        self.patch = np.where(self.walls | kept_out, -1, raster.patch)

    @cached_property
    def _patterns(self) -> np.ndarray:
        size = max(1, round(max(self.patch.shape) / 300))
        return np.array([pattern(look.pattern, self.patch.shape, size) for look in LOOKS.values()])

    def looks(self, of_patches: np.ndarray | None = None, known: Grid | None = None) -> np.ndarray:
        """By default all patches look read. What an earlier, `known` map lacks is left out."""
        if of_patches is None:
            of_patches = np.full(self._count, CODE['read'])
        looks = np.where(self.patch >= 0, of_patches[self.patch], self._base)
        return looks if known is None else np.where(resample(known, self.frame) < 0,
                                                    CODE['unknown'], looks)

    def picture(self, looks: np.ndarray, values: np.ndarray | None = None,
                scale: Any = (0, 1)) -> np.ndarray:
        """With `values`, those colour the floor that was read or estimated."""
        pixels = np.array([look.colour for look in LOOKS.values()], np.uint8)[looks]
        coloured = np.zeros(looks.shape, bool)
        if values is not None:
            coloured = ((looks == CODE['read']) | (looks == CODE['unread'])) & np.isfinite(
                values)[self.patch]
            colours = readings_scale(*scale).to_rgba(np.nan_to_num(values), bytes=True)
            pixels[coloured] = colours[self.patch[coloured], :3]
        marked = np.take_along_axis(self._patterns, looks[None], 0)[0]
        pixels[marked & ~coloured] //= 2
        pixels[marked & coloured] = 255
        return pixels

    def tinted(self, posterior: SourcePosterior | None) -> np.ndarray:
        """Where the sources may be, as a tint over the walls and the floor."""
        looks = self.looks()
        pixels = self.picture(looks)
        pixels[looks == CODE['read']] = 255
        if posterior is None:
            return pixels
        shares = whereabouts(posterior, self.frame)[:, :, None]
        tint = np.where(shares > 0, 0.2 + 0.8 * shares, 0)
        return (pixels * (1 - tint) + np.multiply(_SOURCE, tint)).astype(np.uint8)


# A live page is drawn again and again on one floor.
plan_of = lru_cache(maxsize=1)(Plan)


def names_in(looks: np.ndarray) -> list[str]:
    return [name for name, count in zip(LOOKS, np.bincount(looks.ravel()), strict=False) if count]
