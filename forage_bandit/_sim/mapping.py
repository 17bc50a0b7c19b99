"""Scores the map of a whole field against the simulator's truth, beside a lawnmower drive."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csgraph

from .._bandits.arms import Arms
from .._checks import InputError
from .._mission.arrays import distances
from .._mission.kriging.field_map import INTERVAL
from .in_memory import InMemoryRun
from .timed import TICK, TimedComparison

LAWNMOWER = 'lawnmower'
_ASKED = 8  # The times in a run at which the map is scored.
_SPEED = 0.5  # Metres a second, as the simulated robot drives.
_ACROSS = 2.0  # A step to another lane counts as this many times as long, so lanes are finished.


@dataclass(frozen=True)
class MappingResult:
    """Each array has an entry for each time at which the map was scored."""

    minutes: np.ndarray
    errors: np.ndarray  # The root mean square, after the transform that an expert would make.
    held: np.ndarray  # The share of the patches whose 95% interval holds the truth.

    def summary(self) -> dict[str, Any]:
        return {'error': self.errors[-1], 'intervals_held': self.held[-1]}


@dataclass(frozen=True)
class MappingComparison(TimedComparison):
    """The same kriging makes each map, so they differ only by the drive."""

    accuracy: float | None  # With None, that of the field's datasheet is asked.

    def chart(self, name: str, options: dict[str, Any], seed: int) -> MappingResult:
        if name == LAWNMOWER and options:
            raise InputError(f'{name} takes no options')
        asked: dict[str, Any] = {} if self.accuracy is None else {'map_accuracy': self.accuracy}
        if name != LAWNMOWER:
            asked |= {'policy': name, 'max_duration': self.ticks * TICK}
        run = self.start(seed, **asked | options)
        if name == LAWNMOWER:  # The mission takes the readings of someone else's drive too.
            run.mission.on_other_goal(running=True)
        stops = self._lanes(run) if name == LAWNMOWER else []
        expert = np.vectorize(run.field.expert)
        rows = []
        for ticks in np.array_split(np.arange(self.ticks), _ASKED):
            for _ in ticks:
                if stops and not run.robot.moving:
                    run.robot.go_to(stops.pop(0))
                run.step()
            x, y, values, deviations = run.mission.estimates().T
            truth = run.field.means(np.column_stack([x, y]))
            rows.append((run.time / 60, np.sqrt(np.mean((expert(values) - expert(truth)) ** 2)),
                         np.mean(abs(values - truth) <= INTERVAL * deviations)))
        return MappingResult(*np.transpose(rows))

    def _lanes(self, run: InMemoryRun) -> list[tuple[float, float]]:
        """The stops of the closest lanes that fit into the time, and then of the way back."""
        points = self.patches.waypoints
        size = self.patches.patch_size
        links = Arms.of(self.patches.to_graph()).links
        along, across = points.T if np.ptp(points[:, 0]) > np.ptp(points[:, 1]) else points.T[::-1]
        for spacing in np.arange(1, np.ptp(across) / size + 2, 0.25) * size:
            left = (abs((across - across.min()) % spacing - spacing / 2) <= size / 2) & (
                along // size % 3 == 1)
            order = [int(distances(points, run.robot.pose.point).argmin())]
            metres = 0.0
            while left.any() and metres <= self.ticks * TICK * _SPEED:
                ways = csgraph.dijkstra(links, indices=order[-1])
                costs = ways + (_ACROSS - 1) * abs(across - across[order[-1]])
                order.append(int(np.where(left, costs, np.inf).argmin()))
                left[order[-1]] = False
                metres += ways[order[-1]]
            if not left.any():
                break
        return [(x, y) for x, y in points[[*order, *order[::-1]]].tolist()]
