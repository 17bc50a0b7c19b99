"""Reads a map_server YAML file and its image as Nav2 does from Jazzy 1.3.7 on."""

import math
import os
import re
import warnings
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import yaml
from PIL import Image

from .._checks import InputError, number, one_of, positive
from .grid import FREE, MAX_CELLS, OCCUPIED, UNKNOWN, Grid, MapError, check_size

_REQUIRED = ('image', 'resolution', 'origin', 'negate', 'free_thresh', 'occupied_thresh')
_IMAGE_SUFFIXES = ('.pgm', '.png', '.bmp', '.jpg', '.jpeg', '.ppm', '.tif', '.tiff')
_SAVED_UNKNOWN = 205  # The grey in which map_saver paints unknown cells.
_MAX_YAML_BYTES = 1_000_000


class MapWarning(UserWarning):
    """A map that loads, but perhaps not as its author meant."""


def load_map(path: str | os.PathLike) -> Grid:
    """Load a map_server map. Raises MapError with the cause; warns with MapWarning."""
    return _warning_of(Path(path).expanduser(), mask=False)


def load_mask(path: str | os.PathLike) -> Grid:
    """In a keepout mask, grey that reads as free does no harm."""
    return _warning_of(Path(path).expanduser(), mask=True)


def _warning_of(file: Path, mask: bool) -> Grid:
    try:
        grid, doubts = _load(file, mask)
    except OSError as error:
        raise MapError(f'{file}: {error.strerror or error}') from error
    except InputError as error:
        raise MapError(f'{file}: {error}') from error
    for doubt in doubts:
        warnings.warn(f'{file}: {doubt}', MapWarning, stacklevel=3)
    return grid


def site_of(path: str | Path) -> str:
    """The map's file, with its folder if its own name is one that every map has."""
    file = Path(path).expanduser().absolute()
    return f'{file.parent.name}/{file.name}' if file.stem.lower() == 'map' else file.name


def image_of(path: str | os.PathLike) -> Path:
    """The image file of a map that loads."""
    file = Path(path).expanduser()
    return _find_image(file, str(_read_yaml(file)['image']))


def _load(file: Path, mask: bool) -> tuple[Grid, list[str]]:
    meta = _read_yaml(file)
    doubts = []
    resolution = positive('resolution', _as_float(meta['resolution']))
    if not isinstance(meta['origin'], list) or len(meta['origin']) != 3:
        raise MapError(f'origin must be three numbers [x, y, yaw], not {meta["origin"]!r}')
    x, y, yaw = map(_as_float, meta['origin'])
    if isinstance(yaw, float) and math.isnan(yaw):
        doubts.append('the origin yaw is nan; taking it as 0')
        yaw = 0.0
    elif number('origin yaw', yaw):
        doubts.append(f'the origin yaw is {yaw:g}; it is applied here, but the costmaps and AMCL '
                      'of Nav2 ignore it and will disagree')
    mode = one_of('mode', str(meta.get('mode', 'trinary')).lower(), ('trinary', 'scale', 'raw'))
    values = _value_of_each_grey(meta, mode)

    grey, translucent = _read_image(_find_image(file, str(meta['image'])))
    data = values[grey]
    if translucent is not None and mode != 'raw':
        data[translucent] = UNKNOWN
    if values[_SAVED_UNKNOWN] == FREE and not mask:
        trapped = np.count_nonzero((grey == _SAVED_UNKNOWN) & (data == FREE))
        if trapped:
            doubts.append(f'{trapped:,} pixels of grey 205, which usually means unknown, are free '
                          f'under free_thresh {meta["free_thresh"]}; 0.196 keeps them unknown')
    return Grid(data[::-1].copy(), resolution, (x, y, yaw)), doubts


def _read_yaml(file: Path) -> dict[str, Any]:
    if file.suffix.lower() in _IMAGE_SUFFIXES or file.stat().st_size > _MAX_YAML_BYTES:
        raise MapError("this is not a map's YAML file; give the .yaml that names the image")
    try:
        meta = yaml.safe_load(file.read_bytes())
    except (yaml.YAMLError, ValueError) as error:
        raise MapError('not valid YAML: ' + ' '.join(str(error).split())) from error
    if not isinstance(meta, dict):
        raise MapError(f'expected lines of "key: value" for {", ".join(_REQUIRED)}')
    meta = {str(key).lower(): value for key, value in meta.items() if value is not None}
    missing = [key for key in _REQUIRED if key not in meta]
    if missing:
        raise MapError(f'missing {", ".join(missing)}')
    return meta


def _as_float(value: Any) -> Any:
    """PyYAML leaves `5e-2` and `-nan` as text. What is no number is left for a check to name."""
    try:
        return float(value) if isinstance(value, str) else value
    except ValueError:
        return value


def _value_of_each_grey(meta: dict[str, Any], mode: str) -> np.ndarray:
    free, occupied = (np.float32(number(key, _as_float(meta[key]), 0, 1))
                      for key in ('free_thresh', 'occupied_thresh'))
    negate = yaml.safe_load(meta['negate']) if meta['negate'] in ('0', '1') else meta['negate']
    if not isinstance(negate, int):
        raise MapError(f'negate must be 0, 1, true or false, not {negate!r}')
    greys = np.arange(256)
    if mode == 'raw':
        return np.where(greys <= OCCUPIED, greys, UNKNOWN).astype(np.int8)
    brightness = greys.astype(np.float32) / np.float32(255)
    occupancy = brightness if negate else np.float32(1) - brightness
    values = np.full(256, UNKNOWN, np.int8)
    if mode == 'scale':
        between = (occupancy > free) & (occupancy < occupied)
        values[between] = np.floor((occupancy[between] - free) / (occupied - free) * 100 + 0.5)
    values[occupancy >= occupied] = OCCUPIED
    values[occupancy <= free] = FREE
    return values


def _find_image(file: Path, name: str) -> Path:
    image = file.parent / name
    if image.is_file():
        return image
    beside = sorted(p.name for p in file.parent.iterdir() if p.suffix.lower() in _IMAGE_SUFFIXES)
    namesakes = [p for p in beside if p.lower() == PureWindowsPath(name).name.lower()]
    hint = ', '.join(namesakes or beside[:5])
    raise MapError(f'the image {image} does not exist'
                   + (f'; beside the YAML lies {hint}: name it after "image:"' if hint else ''))


def _read_image(file: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """Eight-bit grey, and which pixels are not fully opaque."""
    try:
        with file.open('rb') as content:
            if content.read(2) == b'P2':
                return _read_ascii_pgm(content.read()), None
        with Image.open(file) as image:
            check_size(image.height, image.width)
            if image.mode.startswith('I'):  # 16 bits, which convert() would clip
                return np.rint(np.asarray(image) / 257).astype(np.uint8), None
            if 'A' in image.getbands() or 'transparency' in image.info:
                both = np.asarray(image.convert('RGBA').convert('LA'))
                return both[..., 0], both[..., 1] < 255
            return np.asarray(image.convert('L')), None
    except Image.DecompressionBombError as error:
        raise MapError(f'the image {file} has more than {MAX_CELLS:,} cells') from error
    except (OSError, ValueError) as error:
        raise MapError(f'cannot read the image {file}: {error}') from error


def _read_ascii_pgm(text: bytes) -> np.ndarray:
    """Humble's Pillow cannot read these."""
    *head, body = re.sub(rb'#[^\r\n]*', b'', text).split(maxsplit=3)
    columns, rows, white = map(int, head)
    check_size(rows, columns)
    greys = np.fromstring(body, sep=' ')
    if greys.size != rows * columns or not 0 <= greys.min() <= greys.max() <= white > 0:
        raise InputError(f'it does not hold {columns} x {rows} values from 0 to {white}')
    return np.rint(greys * (255 / white)).astype(np.uint8).reshape(rows, columns)
