"""A mission in memory whose sensor is a function."""

import math
from dataclasses import replace

from forage_bandit._mission.events import BestSpot

from .faults import FIELD, PEAK, Trial


def bump(point, peak=PEAK):
    return math.exp(-math.dist(point, peak) ** 2 / 12.5)


class Sensing(Trial):
    """`read(trial, point)` is the sensor."""

    def __init__(self, read, seed=0, grid=None, **settings):
        super().__init__(grid, replace(FIELD, seed=seed), tick=0.5, seed=seed, **settings)
        self.read = read

    def sense(self):
        self.mission.on_reading(self.read(self, self.robot.pose.point), self.time)

    def noisy(self, mean):
        return self.rng.normal(mean, 0.1)

    def never_sure_of_a_wrong_place(self, peak=PEAK):
        return all(math.dist((best.x, best.y), peak) < 1.6 for best in self.of(BestSpot)
                   if best.probability >= 0.9)
