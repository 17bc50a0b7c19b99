"""A measured field, replayed with its own noise."""

import warnings
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from .._checks import InputError, Point
from .._maps.patches import PatchCells
from .._storage.survey.reader import read_survey
from .emitters import EMITTERS
from .fields import Field, FieldSettings, SourceField
from .kinds import KINDS, MADE_UP
from .plume import PLUMES

_SMOOTHING = 0.35  # metres
_MOST_NEIGHBOURS = 64
_FAR = 3.0  # metres from any reading, beyond which the replay is a guess


def surveyed(field: str, column: str) -> np.ndarray:
    if not Path(field).expanduser().is_file():
        raise InputError(f'field must be {", ".join(MADE_UP)} or a CSV file, not {field!r}')
    return read_survey(field, column)


def make_field(settings: FieldSettings, patches: PatchCells | None) -> Field:
    if settings.field in KINDS:
        return SourceField(settings, patches)
    if hidden := (EMITTERS | PLUMES).get(settings.field):
        assert patches is not None
        return hidden(settings, patches)
    rows = surveyed(settings.field, settings.column)
    if patches and np.median(cKDTree(rows[:, :2]).query(patches.waypoints)[0]) > _FAR:
        warnings.warn(f'most patches are over {_FAR:g} m from any row of {settings.field}; are its '
                      "x and y metres in this map's frame?", stacklevel=1)
    return SurveyField(rows, settings.sensor_noise)


class SurveyField(Field):
    """The mean is a local average of the survey. The noise is a nearby reading's residual."""

    def __init__(self, rows: np.ndarray, noise_std: float = -1.0) -> None:
        self._tree = cKDTree(rows[:, :2])
        self._values = rows[:, 2]
        self._residuals = self._values - self.means(rows[:, :2])
        # A table of one row a place, such as a report's, holds no noise to replay.
        repeats = self._tree.query(rows[:, :2], [4])[0] <= _SMOOTHING
        self._replay = noise_std < 0 and repeats.mean() > 0.5
        usual = self._residuals.std() if self._replay else np.ptp(self._values) / 10
        self.noise_std = float(usual) if noise_std < 0 else noise_std

    def _neighbours(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nearest rows, and their shares in the average."""
        ranks = range(1, min(_MOST_NEIGHBOURS, len(self._values)) + 1)
        gaps, rows = self._tree.query(points, list(ranks))
        shares = np.exp((gaps[:, :1] ** 2 - gaps ** 2) / (2 * _SMOOTHING ** 2))
        return rows, shares / shares.sum(axis=1, keepdims=True)

    def means(self, points: np.ndarray, time: float = 0.0) -> np.ndarray:
        rows, shares = self._neighbours(points)
        return (self._values[rows] * shares).sum(axis=1)

    def noise(self, point: Point, rng: np.random.Generator) -> float:
        if not self._replay:
            return super().noise(point, rng)
        (rows,), (shares,) = self._neighbours(np.array([point]))
        residuals = self._residuals[rows]
        return float(rng.choice(residuals, p=shares) - residuals @ shares)
