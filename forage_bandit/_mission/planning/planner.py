"""Gives the policy its next goal. It has no say in the mission's end."""

from typing import NamedTuple

from ..._bandits.policies.decision import GoalBlock
from ..._checks import Point
from ..belief.readout import decided
from ..belief.situation import Situation
from ..events import Decided, Emit
from ..evidence.log import EvidenceLog
from ..floor.patch_map import PATCHES_A_PULL
from ..searches.search import Search
from ..team.team import Team
from ..team.teammates import Teammates
from ..touring.decision import Decision
from ..touring.frontiers import toward_polygon
from .sensor_check import SensorCheck
from .standby import Standby


class Course(NamedTuple):
    goal: int
    path: list[int]  # The patches still to step on.
    chosen_by: str
    aim: Point | None  # The very spot to read at, if the goal's waypoint will not do.


class Planner:
    """`role` is this robot's part in its team. `decided` is the last choice by the limits."""

    def __init__(self, search: Search, team: Team, log: EvidenceLog, emit: Emit) -> None:
        self._emit = emit
        self.decided: Decided | None = None
        self._block: GoalBlock | None = None
        self._check = SensorCheck(log)
        self._search = search
        self._team = team
        self._standby = Standby()
        self.role = 'tour'
        self._last: Decision | None = None
        self._idle_at: object = None  # The version of all that was known when nothing was to do.

    def plan(self, now: Situation, metres_left: float) -> Course:
        """The default policy gets its goals from the search. Any other chooses its own."""
        policy = now.policy
        policy.hops_left = metres_left / now.settings.patch_size
        while now.settings.is_default_policy and not policy.has_goal():
            now.ucl.trial_pulls = 1 + now.patches.count // PATCHES_A_PULL
            if not (self._search.rereads and now.ucl.reread()):
                self._last = decision = self._decide(now)
                self.role = decision.role
                now.ucl.take(decision.goal, decision.routes, decision.chosen_by, decision.scores)
        goal = policy.goal()
        if policy.block and policy.block is not self._block:
            self._block = policy.block
            self.decided = decided(now, policy.block)
            self._emit(self.decided)
        last = self._last
        return Course(goal, list(policy.route()), policy.chosen_by,
                      last.aim if last and last.chosen_by == policy.chosen_by else None)

    def _decide(self, now: Situation) -> Decision:
        mates = self.mates(now)
        if decision := toward_polygon(now):
            return decision._replace(role=self.role)
        decision = self._look_under_way(now)
        if decision is None:
            decision = self._search.next_goal(now, mates)
            if decision and now.settings.covers_floor:
                self._check.sweep_goes_on()
        if decision := decision or self._check.next_goal(now):
            self._standby.idle_from = now.pulls
        else:
            decision = self._standby.assist(now, mates, self._search.touring.left_to_mates)
        self._idle_at = None if decision else _version(now)
        return decision or Decision(now.policy.position, None, 'sweep', role='idle')

    def _look_under_way(self, now: Situation) -> Decision | None:
        """The sensor's check finishes a look, or a doubt that comes and goes could end each one."""
        here = now.policy.position
        if not (self._last and self._last.chosen_by == 'sensor_check' and self._last.goal == here):
            return None
        decision = self._check.next_goal(now)
        return decision if decision and decision.goal == here else None

    def mates(self, now: Situation) -> Teammates:
        return Teammates(now, self._team, self.role)

    def is_exhausted(self, now: Situation) -> bool:
        """Whether the search has found nothing to read, and nothing has changed since."""
        return self._idle_at == _version(now)

    def start_afresh(self) -> None:
        self._idle_at = None
        self._search.start_afresh()


def _version(now: Situation) -> object:
    return now.log.version, now.floor, now.settings
