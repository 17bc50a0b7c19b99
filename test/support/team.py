"""Several missions in memory, joined by a radio that misbehaves on request."""

import math

import numpy as np

from .floors import floor
from .sensing import Sensing

HALL, TOP = floor(16, 9), (13.5, 6.5)


class Member(Sensing):
    def __init__(self, read, index, grid=HALL, **settings):
        super().__init__(read, index, grid,
                         **{'team': 'test', 'robot_name': f'r{index}'} | settings)
        self.robot.pose = self.robot.pose._replace(x=1.5 + 1.2 * (index % 2),
                                                   y=1.5 + 1.2 * (index // 2))

    @property
    def team(self):
        return self.status['team']


class Team:
    """`hears(a, b)` says whether b gets a's message; `late` ones come after up to so many ticks."""

    def __init__(self, members, loss=0.0, late=0, repeats=1):
        self.members, self.sent, self.crowded = list(members), [], 0
        self.hears = lambda *_: self._rng.random() >= loss
        self._late, self._repeats, self._air = late, repeats, []
        self._rng = np.random.default_rng(0)

    def run(self, seconds):
        for _ in range(round(seconds / 0.5)):
            for member in self.members:
                member.run(0.5)
                for message in member.mission.take_messages():
                    self.sent.append(message)
                    self._air += [(self._rng.integers(self._late + 1), other, message)
                                  for other in self.members * self._repeats
                                  if other is not member and self.hears(member, other)]
            for wait, other, message in self._air:
                if not wait:
                    other.mission.on_message(message, other.time)
            self._air = [(wait - 1, *rest) for wait, *rest in self._air if wait]
            self.crowded += any(math.dist(a.robot.pose.point, b.robot.pose.point) < 0.5
                                for at, a in enumerate(self.members) for b in self.members[:at])

    def until(self, condition, seconds=600):
        for _ in range(seconds):
            self.run(1)
            if condition():
                return
        raise AssertionError(f'not within {seconds} s: {[each.status for each in self.members]}')

    def at(self, point, within=1.6):
        return [member for member in self.members if member.at(point, within)]
