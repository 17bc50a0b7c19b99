"""Where the mates are and what they are doing, for a robot that plans beside them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._bandits.arms import Routes
from ..._bandits.policies.goals import NEARBY
from ..._checks import Point
from ..belief.situation import Situation
from .team import Team
from .wire import Message

# Pulls that a robot takes at the best spot to compare its sensor with the team's.
_COMPARE_PULLS = 20
_CLOSE_RACE = 1.5  # Hops by which a mate's place is uncertain between two of its messages.
_ELBOW_ROOM = 2.5  # Hops that are kept between robots that stand.
_AT_WORK = ('tour', 'hold', 'compare', 'idle')
# A robot in one of these roles counts as so many hops nearer to the peak.
_CLAIMS = {'hold': 3, 'compare': 9}
_ROOMY = 7  # A patch with so many ways out is roomy. A door or a corridor has fewer.


@dataclass(frozen=True)
class Teammates:
    """It is false if no mate is at work. `role` is the part that this robot has had so far."""

    now: Situation
    team: Team
    role: str = 'tour'

    def __bool__(self) -> bool:
        return bool(self._at_work)

    @cached_property
    def _at_work(self) -> list[Message]:
        return [mate for mate in self.team.mates if mate.role in _AT_WORK]

    @cached_property
    def on_tour(self) -> list[Message]:
        return [mate for mate in self.team.mates if mate.role == 'tour']

    @property
    def _here(self) -> Point:
        return self.now.patches.waypoint(self.now.policy.position)

    def _patch(self, point: Point) -> int:
        return self.now.patches.closest(point)

    def _hops(self, a: Point, b: Point) -> float:
        return math.dist(a, b) / self.now.settings.patch_size

    def touring(self) -> list[np.ndarray]:
        """For each mate on a tour, the hops to every patch by way of its goal."""
        return [Routes(self.now.patches.arms, self._patch(mate.goal)).hops
                + self._hops(mate.at, mate.goal) for mate in self.on_tour]

    def goals(self) -> list[int]:
        """The goals of the mates that will reach them before we could, and are not parked there."""
        # Each knows the other's place as it was a while ago, so a close race goes by name.
        return [self._patch(mate.goal) for mate in self._at_work
                if not (mate.role == 'idle' and self._stands(mate.at, mate.goal))
                and self._hops(mate.at, mate.goal) - self._hops(self._here, mate.goal)
                < (_CLOSE_RACE if mate.name < self.team.name else -_CLOSE_RACE)]

    def lanes(self) -> np.ndarray:
        """Ones for the patches on the straight ways of the mates whose names come before ours.

        Only one of two robots may give way, or both would swerve alike.
        """
        lanes = np.zeros(self.now.patches.count + 1)
        patches = self.now.patches
        for mate in (each for each in self.team.mates if each.name < self.team.name):
            steps = 2 + int(2 * self._hops(mate.at, mate.goal))
            lanes[patches.locate_all(np.linspace(mate.at, mate.goal, min(steps, 100)))] = 1
        return lanes[:-1]  # The last entry has taken what lies on no patch.

    def goal_to_take(self, hops: np.ndarray) -> int | None:
        """The goal of a touring mate to take over, if we are much nearer and no idle mate is."""
        for mate in self.on_tour:
            goal = self._patch(mate.goal)
            if hops[goal] + NEARBY < self._hops(mate.at, mate.goal) and all(
                    self._hops(each.at, mate.goal) >= self._hops(self._here, mate.goal)
                    for each in self._at_work if each.role == 'idle'):
                return goal
        return None

    def nearest_to(self, patch: int) -> bool:
        """Whether no mate at work is nearer to a patch."""
        hops = self.now.patches.hops_from(patch)
        return all((hops[self._patch(mate.at)], mate.name) > (hops[self.now.policy.position],
                                                              self.team.name)
                   for mate in self._at_work)

    def holds(self, best: int, role: str) -> bool:
        """Whether it falls to us, in this role, to hold the peak."""
        hops = self.now.patches.hops_from(best)

        def claim(patch: int, role: str) -> float:
            return hops[patch] - (_CLAIMS.get(role, 0) if hops[patch] <= NEARBY + 1 else 0)

        return all((claim(self._patch(mate.at), mate.role), mate.name)
                   > (claim(self.now.policy.position, role), self.team.name)
                   for mate in self._at_work)

    def rests_at(self, patch: int) -> bool:
        """Whether a mate that has stopped work stands there, or is on its way."""
        return any(mate.role == 'off' and self._patch(mate.goal) == patch
                   for mate in self.team.mates)

    def apart(self, *patches: int) -> np.ndarray:
        """The patches that are clear of these, of every mate and of its goal."""
        now = self.now
        mates = self.team.mates
        points = np.array([*(now.patches.waypoint(each) for each in (*patches, *self.goals())),
                           *(mate.at for mate in mates if self._stands(mate.at, mate.goal))])
        gaps = np.linalg.norm(now.patches.waypoints[:, None] - points.reshape(-1, 2), axis=2)
        least = max(_ELBOW_ROOM * now.settings.patch_size, 4 * now.settings.robot_radius)
        return gaps.min(axis=1, initial=np.inf) >= least

    def _stands(self, at: Point, goal: Point) -> bool:
        """Whether a mate is at its goal. Of two that meet, the one that is not moves on."""
        return self._hops(at, goal) < 1

    def parking(self, hops: np.ndarray, *away_from: int) -> int:
        """The nearest roomy patch that is in nobody's way."""
        tight = np.diff(self.now.patches.layout.ways.indptr) < _ROOMY
        costs = hops + len(hops) * (tight + 2 * ~self.apart(*away_from))
        return int(costs.argmin()) if np.isfinite(costs.min()) else self.now.policy.position

    def own_bays(self) -> np.ndarray:
        """Patches at which no mate will rest, even if it chooses at this very moment.

        A mate's last known place is seconds old, so the floor is dealt out by the names alone.
        """
        names = sorted([self.team.name, *(mate.name for mate in self.team.mates)])
        side = math.ceil(len(names) ** 0.5)
        tiles = self.now.patches.waypoints // self.now.settings.patch_size % (2 * side)
        return (tiles == np.multiply(2, divmod(names.index(self.team.name), side))).all(axis=1)

    def comparison_is_due(self, best: int) -> bool:
        """Whether we must read the best patch, to tell a bias of our sensor from a real peak.

        That is so until we have enough pulls there, if we have read a rival peak or our track has
        not crossed some mate's.
        """
        now = self.now
        found = [now.log.ledger.calibration(mate.origin) for mate in self._at_work]
        crossed = [each.crossed for each in found if not each.fault]
        if not crossed:
            return False
        hops = now.patches.hops_from(best)
        pulls = self.team.own_pulls()
        promising = now.outlook.means >= (now.outlook.means[best] + now.outlook.ground) / 2
        return bool(pulls[hops <= 1].sum() < _COMPARE_PULLS and (
            not all(crossed) or pulls[promising & (hops > NEARBY)].any()))

    def unsettled(self) -> bool:
        """Whether our fault or a mate's bias may yet account for the best spot."""
        return bool(self.team.fault or any(mate.must_compare for mate in self._at_work))
