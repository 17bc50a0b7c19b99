"""The whole mission and the baselines on one floor, in seconds and metres."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from .._bandits.arms import Arms
from .._checks import InputError, Point, refuse_unknown
from .._maps.patches import PatchCells
from .._mission.events import BestSpot
from .._mission.settings import MissionSettings, PatchSettings
from .baselines import BASELINES
from .fields import Field, FieldSettings
from .in_memory import InMemoryRun
from .lidar import LIDAR_RANGE

TICK = 0.5  # seconds between readings
_NEAR = 1.5  # metres from the top tenth of the field, within which the robot is at the peak
_STAY = 4  # ticks of a baseline's step that stays in its patch
_SURE = 0.9


@dataclass(frozen=True)
class TimedResult:
    """`away` is the running total of the minutes away from the peak, at each tick."""

    away: np.ndarray
    found: bool
    distance: float
    claims: list[tuple[float, bool]]  # each stated probability, and whether it was of the peak

    @property
    def sure(self) -> bool:
        return any(said >= _SURE for said, _ in self.claims)

    @property
    def fooled(self) -> bool:
        return any(said >= _SURE and not right for said, right in self.claims)

    def summary(self) -> dict[str, Any]:
        return {'minutes_away': self.away[-1], 'found': self.found, 'metres': self.distance,
                'sure': self.sure, 'fooled': self.fooled}


def at_peak(field: Field, waypoints: np.ndarray, points: Any, time: float = 0.0) -> np.ndarray:
    levels = field.levels(waypoints, time)
    top = waypoints[levels >= levels.max() - (levels.max() - levels.mean()) / 10]
    return cKDTree(top).query(np.reshape(points, (-1, 2)))[0] <= _NEAR


@dataclass(frozen=True)
class TimedComparison:
    """Each seed has its own start and sources, the same for all."""

    patches: PatchCells
    field: FieldSettings
    ticks: int

    def start(self, seed: int, **parameters: Any) -> InMemoryRun:
        refuse_unknown(parameters, vars(MissionSettings()))
        field = replace(self.field, seed=seed)
        given = {**PatchSettings.pick(vars(field)), **field.datasheet, 'seed': seed, **parameters}
        settings = MissionSettings(**given)
        x, y = np.random.default_rng([seed, 3]).choice(self.patches.waypoints).tolist()
        return InMemoryRun(settings, self.patches.grid, field, (x, y), TICK, scored=False,
                           lidar_range=LIDAR_RANGE if settings.explore else 0.0)

    def play(self, name: str, options: dict[str, Any], seed: int) -> TimedResult:
        claims: list[tuple[float, bool]] = []
        if name not in BASELINES:
            run = self.start(seed, policy=name, **options)
            places = self._forage(run, claims)
        elif options:
            raise InputError(f'{name} takes no options')
        else:
            run = self.start(seed)
            places = self._drive_baseline(run, name)
        trail = np.array([next(places) for _ in range(self.ticks)])
        there = np.zeros(self.ticks, bool)
        epochs = np.array([run.field.epoch(tick * TICK) for tick in range(self.ticks)])
        for epoch, tick in zip(*np.unique(epochs, return_index=True), strict=True):
            there[epochs == epoch] = at_peak(run.field, self.patches.waypoints,
                                             trail[epochs == epoch], tick * TICK)
        return TimedResult((~there).cumsum() * TICK / 60, there[-self.ticks // 5:].mean() > 0.5,
                           float(np.linalg.norm(np.diff(trail, axis=0), axis=1).sum()), claims)

    def _forage(self, run: InMemoryRun, claims: list[tuple[float, bool]]) -> Iterator[Point]:
        while True:
            claims += [(event.probability, bool(at_peak(run.field, self.patches.waypoints,
                                                        (event.x, event.y), run.time)[0]))
                       for event in run.step() if isinstance(event, BestSpot)]
            yield run.robot.pose.point

    def _drive_baseline(self, run: InMemoryRun, name: str) -> Iterator[Point]:
        """It is told the noise and the true scale of what an expert would make of the sensor."""
        points = self.patches.waypoints
        field = run.field
        robot = run.robot
        sensor = field.sensor(np.random.default_rng(0), TICK)
        steps = np.array([[field.expert(sensor(point, 0)) for _ in range(8 * _STAY)][4 * _STAY:]
                          for point in points.tolist()]).reshape(-1, 4, _STAY).mean(axis=2)
        truth = steps.mean(axis=1)
        here = self.patches.locate(robot.pose.point)
        assert here is not None
        noise = max(steps.var(axis=1, ddof=1).mean() ** 0.5, 0.03 * np.ptp(truth), 1e-9)
        player = BASELINES[name](Arms.of(self.patches.to_graph()), here, noise, truth, run.rng)
        while True:
            stays = player.next_arm() == here
            here = player.next_arm()
            readings: list[float] = []
            robot.go_to(tuple(points[here].tolist()))
            while robot.moving or len(readings) < (_STAY if stays else 1):
                run.time += TICK
                robot.advance(TICK)
                readings.append(field.expert(run.sensor(robot.pose.point, run.time)))
                yield robot.pose.point
            player.observe(here, float(np.mean(readings)))
