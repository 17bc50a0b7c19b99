"""A run as its log tells it, with the belief replayed on the last map."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from .._maps.raster import PatchRaster
from .._mission.events import BestSpot
from .._mission.settings import MissionSettings
from .._mission.world import World
from .._storage.run_log import RunLog, recorded_grid

COLOURS = 'YlGnBu'  # pale where a field is low, so that walls show


class Story:
    """`times`, `trail` and `values` have a row for each pull; times are seconds from the first."""

    def __init__(self, log: RunLog) -> None:
        self.log = log
        pulls, grid, keepout = self._all('pull'), self._last('map'), self._last('keepout')
        if not pulls or not grid:
            raise ValueError('the run has no readings on the map yet, so there is nothing to show')
        self.settings = MissionSettings(**{
            field.name: log.settings[field.name] for field in fields(MissionSettings)
            if field.name in log.settings})
        self._stamps = np.array([pull['time'] for pull in pulls])
        # A restart of the node, or of a simulator, may set the clock back.
        self.times = np.maximum(np.diff(self._stamps, prepend=self._stamps[0]), 0).cumsum()
        self.trail = np.array([pull['point'] for pull in pulls], float)
        self.values = np.array([pull['value'] for pull in pulls], float)
        self._counts = [pull['count'] for pull in pulls]
        self.world = World(self.settings, recorded_grid(grid), keepout and recorded_grid(keepout),
                           pulls[-1]['point'])
        self.raster = PatchRaster(self.world.cells)
        self.faults = list(self._faults())
        self.truth, self.regret = self._truth()
        for _ in self.replay(1):
            pass
        told = self._last('best')
        self.best = (BestSpot(**{field.name: told[field.name] for field in fields(BestSpot)})
                     if told else self.world.best_spot())

    def _all(self, kind: str) -> list[dict[str, Any]]:
        return [record for record in self.log.records if record['type'] == kind]

    def _last(self, kind: str) -> Any:
        return next(reversed(self._all(kind)), None)

    def _faults(self) -> Iterator[tuple[float, str]]:
        pulls = 0
        for record in self.log.records:
            pulls += record['type'] == 'pull'
            if record['type'] == 'fault':
                last = max(pulls - 1, 0)
                yield self.times[last] + max(0, record['time'] - self._stamps[last]), record['text']

    def _truth(self) -> tuple[np.ndarray | None, np.ndarray | None]:
        """The true mean of each patch, and the regret at each pull."""
        truth = self._last('truth')
        if truth is None:
            return None, None
        nearest = cKDTree(truth['points']).query(self.world.cells.waypoints)[1]
        return (np.array(truth['values'])[nearest],
                np.interp(self._stamps, *np.transpose(truth['regret'])))

    def replay(self, stages: int) -> Iterator[int]:
        """Teach the world's policy afresh; yield the number of pulls made at each stage's end."""
        world, done = self.world, 0
        world.forget()
        for end in np.unique(np.linspace(0, len(self.values), stages + 1).round().astype(int))[1:]:
            for pull in range(done, end):
                patch = world.locate(self.trail[pull].tolist())
                if patch is not None:
                    world.learn(patch, self.values.item(pull), self._counts[pull])
            yield (done := int(end))

    def facts(self) -> dict[str, str]:
        best, status = self.best, self._last('status') or {}
        noise = self.world.walker.belief.noise
        # The last status is old if the node was killed, and the trail cuts corners.
        distance = max(status.get('distance', 0), np.hypot(*np.diff(self.trail, axis=0).T).sum())
        facts = {} if best is None else {
            'Best spot': f'({best.x:.2f}, {best.y:.2f})',
            'Reading there': f'{best.value:.4g} (95% interval {best.low:.4g} to {best.high:.4g})',
            'Certainty': f'{best.probability:.0%} that no patch is better by more than '
                         f'{best.tolerance:.2g}'}
        if best and self.truth is not None and self.regret is not None:
            x, y = self.world.waypoint(int((self.settings.sign * self.truth).argmax()))
            error = np.hypot(x - best.x, y - best.y)
            facts['True peak'] = f'({x:.2f}, {y:.2f}), {error:.1f} m away'
            facts['Regret'] = f'{self.regret[-1]:,.0f}'
        facts |= {
            'Distance': f'{distance:,.1f} m in {clock(self.times[-1])}',
            'Readings': f'{sum(self._counts):,} in {len(self.values):,} pulls, on '
                        f'{np.count_nonzero(self.world.walker.belief.weights):,} of '
                        f'{self.world.count:,} patches',
            'Sensor noise': f'{noise.std:.3g} ({"given" if noise.given else "estimated"})'}
        if 'noise' in status:
            facts['Sensor noise'] = f'{status["noise"]:.3g} (from one reading to the next)'
        if status.get('dropped'):
            facts['Dropped readings'] = ', '.join(f'{count:,} {why.replace("_", " ")}'
                                                  for why, count in status['dropped'].items())
        if self.log.damaged_lines:
            facts['Damaged lines skipped'] = str(self.log.damaged_lines)
        return facts

    def layers(self) -> list[tuple[str, np.ndarray, str]]:
        """The title, each patch's value and the colour map of every picture of the floor."""
        estimate, deviations = self.world.estimates()
        layers = [('Estimate', estimate, COLOURS), ('Uncertainty', deviations, 'Purples')]
        return layers + ([] if self.truth is None else [('True field', self.truth, COLOURS)])


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f'{minutes // 60}:{minutes % 60:02}:{rest:02}'


def value_range(values: np.ndarray) -> tuple[float, float]:
    """The ends of a scale, which are never equal."""
    known = values[np.isfinite(values)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
    return low, high if high > low else low + max(1.0, abs(low))
