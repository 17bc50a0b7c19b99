"""A run as its log tells it, with the belief replayed on the last map."""

from collections import deque
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from .._checks import InputError
from .._maps.raster import PatchRaster
from .._mission.claims import readout
from .._mission.events import BestSpot
from .._mission.patch_map import PatchMap
from .._mission.reading_store import ReadingStore
from .._mission.search import Search
from .._mission.settings import MissionSettings
from .._storage.log_reader import RunLog, recorded_grid

COLOURS = 'YlGnBu'  # pale where a field is low, so that walls show


class Replay:
    """`times`, `trail` and `values` have a row for each pull; times are seconds from the first."""

    def __init__(self, log: RunLog) -> None:
        self.log, self._pulls = log, [each for each in log.records if each['type'] == 'pull']
        pulls, grid, keepout = self._pulls, self._last('map'), self._last('keepout')
        if not pulls or not grid:
            damage = f' ({log.damaged_lines} damaged lines were skipped)' * bool(log.damaged_lines)
            raise InputError(f'the run has no {"map" if pulls else "readings on the map yet"}, so '
                             f'there is nothing to show{damage}')
        self.settings = MissionSettings(**MissionSettings.pick(log.settings))
        self._began = pulls[0]['elapsed']
        self.times = np.array([pull['elapsed'] for pull in pulls]) - self._began
        self.trail = np.array([pull['point'] for pull in pulls], float)
        self.values = np.array([pull['value'] for pull in pulls], float)
        # The last map may be older than the last pulls.
        self._patches = PatchMap(self.settings, recorded_grid(grid),
                                 keepout and recorded_grid(keepout),
                                 self.trail[::-max(1, len(pulls) // 100)].tolist())
        self.raster = PatchRaster(self._patches.cells)
        self.faults = [(max(0.0, each['elapsed'] - self._began), each['text'])
                       for each in self._all('fault')]
        self.truth, self.regret = self._truth()
        for _ in self.stages(1):
            pass
        told = self._last('best', 'no_best')
        self.best = self.best_spot() if told is None else (
            BestSpot(**{field.name: told[field.name] for field in fields(BestSpot)})
            if told['type'] == 'best' else None)

    def _all(self, *kinds: str) -> list[dict[str, Any]]:
        return [record for record in self.log.records if record['type'] in kinds]

    def _last(self, *kinds: str) -> Any:
        return next(reversed(self._all(*kinds)), None)

    def _truth(self) -> tuple[np.ndarray | None, np.ndarray | None]:
        """The true mean of each patch, and the regret at each pull."""
        truth = self._last('truth')
        if truth is None:
            return None, None
        nearest = cKDTree(truth['points']).query(self._patches.waypoints)[1]
        return (np.array(truth['values'], float)[nearest],
                np.interp([pull['time'] for pull in self._pulls], *np.transpose(truth['regret'])))

    def stages(self, count: int) -> Iterator[int]:
        """Derive `search` from ever more of the pulls; yield their number at each stage."""
        store, records = ReadingStore('', self.settings.no_signal), deque(self._all('pull', 'void'))
        for end in np.unique(np.linspace(0, len(self.values), count + 1).round().astype(int))[1:]:
            while records and (store.pulls < end or records[0]['type'] == 'void'):
                self._store(records.popleft(), store)
            self.search = Search(self.settings, store)
            self.search.adopt(self.search.evidence().derive(self._patches))
            yield int(end)

    def _store(self, pull: dict[str, Any], store: ReadingStore) -> None:
        if pull['type'] == 'void':
            store.void(store.pulls - 1 - pull['oldest'], store.pulls - 1 - pull['newest'],
                       pull['disc'])
            return
        values = pull['value'], *self.settings.no_signal[:1]
        counts = np.array([pull['count'] - pull['unheard'], pull['unheard']] if values[1:]
                          else [pull['count']], float)
        readings = np.array([(pull['stamp'], *pull['point'], value) for value in values])
        store.add(readings[counts > 0], counts[counts > 0])

    def estimates(self) -> tuple[np.ndarray, np.ndarray]:
        return readout.estimates(self.search)

    def best_spot(self) -> BestSpot | None:
        found = readout.best_spot(self.search)
        return found[0] if found else None

    def facts(self) -> dict[str, str]:
        best, status = self.best, self._last('status') or {}
        noise = self.search.belief.noise
        at_best = self.search.warp.stretch(self.settings.sign * best.value) if best else 1.0
        # The last status is old if the node was killed, and the trail cuts corners.
        distance = max(status.get('distance', 0), np.hypot(*np.diff(self.trail, axis=0).T).sum())
        facts = {} if best is None else {
            'Best spot': f'({best.x:.2f}, {best.y:.2f})',
            'Reading there': f'{best.value:.4g} (95% interval {best.low:.4g} to {best.high:.4g})',
            'Certainty': f'{best.probability:.0%} that no patch is better by more than '
                         f'{best.tolerance:.2g}'}
        if best and self.truth is not None and self.regret is not None:
            x, y = self._patches.waypoint(int((self.settings.sign * self.truth).argmax()))
            error = np.hypot(x - best.x, y - best.y)
            facts['True peak'] = f'({x:.2f}, {y:.2f}), {error:.1f} m away'
            facts['Regret'] = f'{self.regret[-1]:,.0f}'
        facts |= {
            'Distance': f'{distance:,.1f} m in {clock(self.times[-1])}',
            'Readings': f'{sum(pull["count"] for pull in self._pulls):,} in '
                        f'{len(self.values):,} pulls, on '
                        f'{np.count_nonzero(self.search.belief.weights):,} of '
                        f'{self._patches.count:,} patches',
            'Sensor noise': f'{noise.std * at_best:.3g} '
                            f'({"given" if noise.given else "estimated"})'}
        if self.log.noise is not None:
            facts['Sensor noise'] = f'{self.log.noise:.3g} (from one reading to the next)'
        if status.get('dropped'):
            facts['Dropped readings'] = ', '.join(f'{count:,} {why.replace("_", " ")}'
                                                  for why, count in status['dropped'].items())
        if self.log.damaged_lines:
            facts['Damaged lines skipped'] = str(self.log.damaged_lines)
        return facts

    def layers(self) -> list[tuple[str, np.ndarray, str]]:
        """The title, each patch's value and the colour map of every picture of the floor."""
        estimate, deviations = self.estimates()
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
