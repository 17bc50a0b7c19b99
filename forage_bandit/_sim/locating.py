"""Scores the answer to "where is the source?" against the simulator's truth."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._checks import InputError
from .emitters import HiddenSources
from .in_memory import InMemoryRun
from .surge_and_cast import SurgeAndCast
from .timed import TICK, TimedComparison

BEST_SPOT = 'best_spot'  # The plain forager, whose best spot is taken for the source.
SURGE_AND_CAST = 'surge_and_cast'
ASKED_EVERY = 10.0  # Seconds between two answers.

Answer = dict[str, float] | None


@dataclass(frozen=True)
class LocatingResult:
    """Each array has an entry for each answer. Where there was none, the error is infinite."""

    errors: np.ndarray
    right: np.ndarray
    held: np.ndarray  # The radius held a source. It is nan where none was stated.
    strength_held: np.ndarray
    distance: float
    exposure: float

    @property
    def wrong(self) -> np.ndarray:
        """The running total of the minutes in which the answer was wrong or missing."""
        return (~self.right).cumsum() * ASKED_EVERY / 60

    def summary(self) -> dict[str, Any]:
        stated = np.isfinite(self.held)
        held, strength = (each[stated].mean() if stated.any() else math.nan
                          for each in (self.held, self.strength_held))
        return {'minutes_wrong': self.wrong[-1], 'found': self.right[-1],
                'metres_off': self.errors[-1], 'radius_held': held, 'strength_held': strength,
                'metres': self.distance, 'exposure': self.exposure}


class LocatingComparison(TimedComparison):
    def locate(self, name: str, options: dict[str, Any], seed: int) -> LocatingResult:
        """Only the default policy locates sources. The others answer with their best spot."""
        if name == SURGE_AND_CAST:
            return self._surge_and_cast(options, seed)
        given = {} if name == 'graphical_block_ucl' else {'source_kind': ''}
        run = self.start(seed, **given | ({} if name == BEST_SPOT else {'policy': name}) | options)

        def answer() -> Answer:
            status = run.mission.status()
            answers = status['sources'] if run.settings.source_kind else [status['best']]
            return next(iter(answers), None)

        scores = self._scores(run, run.step, answer)
        status = run.mission.status()
        return LocatingResult(*scores, status['distance'], status['exposure'])

    def _surge_and_cast(self, options: dict[str, Any], seed: int) -> LocatingResult:
        run = self.start(seed)
        if options or not run.anemometer:
            raise InputError(f'{SURGE_AND_CAST} needs a plume, and takes no options')
        moth = SurgeAndCast(run, self.patches.waypoints)
        scores = self._scores(run, moth.step,
                              lambda: moth.answer and dict(zip('xy', moth.answer, strict=True)))
        return LocatingResult(*scores, moth.distance, math.nan)

    def _scores(self, run: InMemoryRun, step: Callable[[], object], answer: Callable[[], Answer]
                ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Play the run out, and give the arrays of its result."""
        assert isinstance(run.field, HiddenSources)
        rows = []
        for _ in range(math.ceil(self.ticks * TICK / ASKED_EVERY)):
            for _ in range(round(ASKED_EVERY / TICK)):
                step()
            rows.append(_judged(answer(), run.field.sources))
        errors, held, strength_held = np.transpose(rows)
        return errors, errors <= run.field.near, held, strength_held


def _judged(answer: Answer, sources: np.ndarray) -> tuple[float, float, float]:
    if answer is None or not len(sources):
        return math.inf, math.nan, math.nan
    errors = np.hypot(sources[:, 0] - answer['x'], sources[:, 1] - answer['y'])
    if 'radius' not in answer:
        return errors.min(), math.nan, math.nan
    return (errors.min(), errors.min() <= answer['radius'],
            answer['low'] <= sources[errors.argmin(), 2] <= answer['high'])


def compared(listed: list[dict[str, float]], sources: np.ndarray) -> list[str]:
    """Lines for the simulator's summary."""
    lines = []
    for each in listed:
        error = _judged(each, sources)[0]
        lines.append(f'source: ({each["x"]:.2f}, {each["y"]:.2f}) within {each["radius"]:.2f} m, '
                     f'strength {each["strength"]:.4g} ({each["low"]:.4g} to {each["high"]:.4g})'
                     + (f', {error:.2f} m from a true one' if math.isfinite(error) else ''))
    return lines + ([f'true source: ({x:.2f}, {y:.2f}), strength {strength:.4g}'
                     for x, y, strength, _ in sources.tolist()] or ['true source: none'])
