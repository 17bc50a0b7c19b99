"""The floor as pixels, with every part that holds no estimate shown for what it is."""

from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from .._maps.coverage import KINDS, Coverage
from .._maps.grid import Grid, resample
from .._maps.raster import PatchRaster
from .._mission.sources.candidates import Posterior
from .._mission.sources.picture import whereabouts
from .floor import UNKNOWN, WALL, colour_scale
from .replay import Replay

COLOURS = 'viridis'  # it has no white, and it prints in grey as it looks
_SOURCE = (230, 0, 130)


class Look(NamedTuple):
    """A pattern tells it apart in grey too."""

    name: str
    colour: tuple[int, int, int]
    pattern: str = ''


LOOKS = {
    'unknown': Look('Not on the map', UNKNOWN), 'wall': Look('Wall or obstacle', WALL),
    'tight': Look('Too tight for the robot', (178, 182, 188)),
    'unreachable': Look('Unreachable', (246, 205, 170), 'cross'),
    'keepout': Look('Kept out', (226, 196, 232), 'falling'),
    'outside': Look('Outside the search area', (214, 208, 186), 'level'),
    'set_aside': Look('Set aside: not reached', (240, 170, 160), 'upright'),
    'unread': Look('Not read, only estimated', (253, 240, 190), 'dots'),
    'read': Look('Read', (112, 170, 214)),
    'clear': Look('Clear', (150, 208, 160)), 'hot': Look('Hot, or its slope', (190, 30, 45)),
    'undecided': Look('Undecided', (200, 160, 240), 'rising'),
    'unchecked': Look('Not checked', (253, 240, 190), 'dots')}
_CODE = {name: code for code, name in enumerate(LOOKS)}
_GROUNDS = np.array([_CODE[name] for name in ('clear', 'hot', 'undecided', 'unchecked')])


def pattern(name: str, shape: tuple[int, ...], size: int) -> np.ndarray:
    rows, columns = np.indices(shape[:2]) // size
    rising, falling = (rows - columns) % 6 == 0, (rows + columns) % 6 == 0
    return {'': rows < 0, 'rising': rising, 'falling': falling, 'cross': rising | falling,
            'level': rows % 5 == 0, 'upright': columns % 4 == 0,
            'dots': (rows % 4 == 1) & (columns % 4 == 1)}[name]


def swatch(name: str) -> np.ndarray:
    pixels = np.full((18, 18, 3), LOOKS[name].colour, np.uint8)
    pixels[pattern(LOOKS[name].pattern, pixels.shape, 1)] //= 2
    return pixels


class Plan:
    """Pictures have the bottom row first. A picture of `kinds` holds an index into LOOKS."""

    def __init__(self, replay: Replay) -> None:
        self._replay, patches = replay, replay.patches
        self.raster = raster = PatchRaster(patches.cells, whole=True)
        self.frame, size = raster.frame, max(1, round(max(raster.patch.shape) / 450))
        self._marks = np.array([pattern(look.pattern, raster.patch.shape, size)
                                for look in LOOKS.values()])
        cut = raster.sample(Coverage(patches.cells, patches.keepout).kinds)
        self._base = np.array([_CODE[name] for name in (
            'unknown', 'tight', 'tight', 'unreachable', 'keepout', 'wall')])[cut]
        beside = ndimage.binary_dilation(
            cut == KINDS.index('not reachable'), iterations=raster.fringe,
            mask=cut == KINDS.index('too near an obstacle'))
        self._base[beside] = _CODE['unreachable']
        self._base[self.frame.data >= replay.settings.free_threshold] = _CODE['wall']
        self._seen: tuple[object, np.ndarray] = None, np.zeros(0)

    def coverage(self, time: float) -> np.ndarray:
        """The kind of each patch, at the replay's present stage."""
        search = self._replay.search
        return np.select([~search.searched, self._replay.set_aside_at(time),
                          search.belief.weights > 0],
                         [_CODE['outside'], _CODE['set_aside'], _CODE['read']], _CODE['unread'])

    def decisions(self) -> np.ndarray | None:
        """The same for a sweep, at its end."""
        replay, grounds = self._replay, self._replay.findings.grounds
        if len(grounds) != replay.patches.count:
            return None
        kinds = self.coverage(replay.end)
        return np.where(np.isin(kinds, [_CODE['read'], _CODE['unread']]),
                        _GROUNDS[np.array(list(grounds), int)], kinds)

    def unknown_at(self, time: float) -> np.ndarray:
        record = self._replay.main.last('map', by=time)
        if record is self._replay.main.last('map'):
            return np.zeros(self._base.shape, bool)
        if self._seen[0] is not record or record is None:
            grid: Grid = self._replay.map_at(time)
            self._seen = record, resample(grid, self.frame) < 0
        return self._seen[1]

    def kinds(self, of_patches: np.ndarray, time: float) -> np.ndarray:
        floor = (self.raster.patch >= 0) & (self._base != _CODE['wall'])
        kinds = np.where(floor, of_patches[self.raster.patch], self._base)
        return np.where(self.unknown_at(time), _CODE['unknown'], kinds)

    def picture(self, kinds: np.ndarray, values: np.ndarray | None = None,
                scale: Any = (0, 1)) -> np.ndarray:
        """With `values`, those colour the floor that was read or estimated."""
        pixels = np.array([look.colour for look in LOOKS.values()], np.uint8)[kinds]
        coloured = np.zeros(kinds.shape, bool)
        if values is not None:
            coloured = np.isin(kinds, [_CODE['read'], _CODE['unread']]) & np.isfinite(
                values)[self.raster.patch]
            colours = colour_scale(COLOURS, *scale).to_rgba(np.nan_to_num(values), bytes=True)
            pixels[coloured] = colours[self.raster.patch[coloured], :3]
        marked = np.take_along_axis(self._marks, kinds[None], 0)[0]
        pixels[marked & ~coloured] //= 2
        pixels[marked & coloured] = 255
        return pixels

    def sources(self) -> np.ndarray | None:
        """Where the sources may be, as a tint over the walls and the floor."""
        replay = self._replay
        if not (replay.findings.sources or len(replay.sources.arrows())):
            return None
        return self.tinted(replay.sources.posterior if replay.findings.sources else None)

    def tinted(self, posterior: Posterior | None) -> np.ndarray:
        kinds = self.all_read()
        pixels = self.picture(kinds)
        pixels[kinds == _CODE['read']] = 255
        if posterior is None:
            return pixels
        shares = whereabouts(posterior, self.frame)[:, :, None]
        tint = np.where(shares > 0, 0.2 + 0.8 * shares, 0)
        return (pixels * (1 - tint) + np.multiply(_SOURCE, tint)).astype(np.uint8)

    def all_read(self) -> np.ndarray:
        return self.kinds(np.full(self._replay.patches.count, _CODE['read']), np.inf)


def names_in(*kinds: np.ndarray) -> list[str]:
    return [name for name, code in _CODE.items() if any((each == code).any() for each in kinds)]
