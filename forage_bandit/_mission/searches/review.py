"""Keeps the mission's claim up to date, and tells the log and the displays of it."""

import math
from dataclasses import replace

from ..._bandits.beliefs.outlook import SURE
from ..belief.knowledge import Knowledge
from ..belief.situation import Situation
from ..cache import cached_by
from ..events import BestSpot, Claim, Emit, NoBest
from ..evidence.readings import FORMER
from ..floor.patch_map import PATCHES_A_PULL
from ..reasons import Conclusion, Remark, Reservation
from ..records import Began, Round, is_sound, of_kind
from ..settings import REVIEW_EVERY
from ..team.team import Team
from ..team.teammates import Teammates
from .best_spot import best_spot, may_be_warm_up
from .changes import note_changes
from .reservations import edges
from .riders import with_riders
from .search import Search

_REVIEW_AT_REST = 30  # The number of pulls between two reviews once the robot is sure.


class Reviewer:
    """The claim is always that of the evidence as it is now, and is worked out on demand.

    The log and the endings go by a review, which is made every few pulls.
    """

    def __init__(self, knowledge: Knowledge, search: Search, team: Team, emit: Emit) -> None:
        self._knowledge = knowledge
        self._search = search
        self._team = team
        self._emit = emit
        self._unsettled = False  # A team's sensors may yet account for the best spot.
        self._reviewed: BestSpot | None = None
        self._reviewed_at = -1, 0  # At which pull, and on how many patches.
        self._told = Claim()
        self._told_at = 0  # The pull at which the claim was last announced.
        self._news_due = 0.0  # The time to look at it again.

    @property
    def best(self) -> BestSpot | None:
        """Unless the search steers by it, it dates from the last review."""
        if self._search.steers_by_best and self._knowledge.ready:
            return self._fresh_best(self._knowledge.now)
        return self._reviewed

    @cached_by(lambda self, now: (now, now.log.records_version, self._unsettled))
    def _fresh_best(self, now: Situation) -> BestSpot | None:
        best = best_spot(now, self._unsettled or may_be_warm_up(now))
        if best is None and self._reviewed and (now.log.rows()['spike'] == FORMER).any():
            return replace(self._reviewed, probability=0.0)  # A new search has yet to read.
        return best

    @property
    def claim(self) -> Claim:
        if not self._knowledge.ready:
            return self._search.claim_without_a_map(self._knowledge)
        now = self._knowledge.now
        return with_riders(self._search.claim(now, self.best), now)

    def go_on_fitting(self, time: float) -> None:
        """Do one step's share of what is too dear for one."""
        self._search.go_on_fitting()
        if self._knowledge.ready:
            self._knowledge.atlas.go_on(self._knowledge.settings, time)
            self._compare_rounds()

    @cached_by(lambda self: self._knowledge.atlas.version)
    def _compare_rounds(self) -> None:
        note_changes(self._knowledge)

    def oldest_reading(self, time: float) -> float | None:
        """The age of the oldest reading on which the claim rests, unless the clock has lost it."""
        log = self._knowledge.log
        settings = self._knowledge.settings
        rows = log.rows()[is_sound(log.rows())]
        if settings.patrol and settings.covers_floor:  # It rests on this round and the one before.
            rows = rows[rows['pull'] >= [0, 0, *(each.first for each in log.own(Round))][-2]]
        stamps = [each.stamp for each in of_kind(Began, log.records())
                  if each.round == log.ledger.round and each.about != log.ledger.origin]
        age = time - min([*stamps, *rows['stamp'][:1].tolist()], default=math.inf)
        return round(age, 3) if age >= 0 else None

    def review(self) -> None:
        """Do what has fallen due."""
        self._review(whole=False)

    @cached_by(lambda self: self._knowledge.epoch)
    def catch_up(self) -> None:
        """Review all, if no earlier review holds any more. Each step sees to that."""
        self.conclude()

    def conclude(self) -> None:
        """Leave nothing for later, since the claim is about to be acted on."""
        self._review(whole=True)

    def _review(self, whole: bool) -> None:
        if not self._knowledge.ready:
            return
        now = self._knowledge.now
        earlier = self._reviewed
        self._search.refit(now, whole)
        place = None if now.best_patch is None else now.patches.waypoint(now.best_patch)
        due = whole or self._is_due(now)
        moved = place != (earlier.point if earlier else None)
        if due or moved:
            mates = Teammates(now, self._team)
            self._team.must_compare = (self._search.steers_by_best and now.best_patch is not None
                                       and mates.comparison_is_due(now.best_patch))
            self._unsettled = self._team.must_compare or mates.unsettled()
            self._reviewed = self._fresh_best(now)
            self._search.review(now, self._reviewed)
            if self._reviewed or earlier:
                self._emit(self._reviewed or NoBest())
        if due:
            self._reviewed_at = self._pulls(now), now.patches.count
            self._announce(always=whole)

    def _is_due(self, now: Situation) -> bool:
        pulls, count = self._reviewed_at
        at_rest = (self._reviewed and self._reviewed.probability >= SURE
                   and self._search.steers_by_best
                   and not (now.settings.patrol or now.settings.confidence))
        every = _REVIEW_AT_REST if at_rest else REVIEW_EVERY
        return (now.patches.count != count
                or abs(self._pulls(now) - pulls) >= every * (1 + count // PATCHES_A_PULL))

    def _pulls(self, now: Situation) -> int:
        """The clock of the reviews. The mates' pulls advance it too, since this robot may stand."""
        mates = len(self._team.mates)
        return now.pulls + now.belief.steps // (4 * mates) if mates else now.pulls

    def watch(self, time: float) -> None:
        """An all-clear may come or go with no pull, so it is looked at every second."""
        if self._knowledge.ready and not self._search.steers_by_best and time >= self._news_due:
            count = self._knowledge.now.patches.count
            self._news_due = time + 1 + REVIEW_EVERY * count // PATCHES_A_PULL
            self._announce(always=False)

    def _announce(self, always: bool) -> None:
        """Give the claim to the log and the displays, if it has changed enough."""
        claim = self.claim
        pulls = self._knowledge.log.pulls
        due = (not self._search.steers_by_best and pulls - self._told_at >= _REVIEW_AT_REST
               and claim.grounds != self._told.grounds)
        if always or due or claim.differs_from(self._told):
            self._told = claim
            self._told_at = pulls
            self._emit(claim)

    def caveats(self) -> list[Remark]:
        """What a user must know before trusting the claim."""
        now = self._knowledge.now
        patches = now.patches
        if now.settings.patrol and (alarms := self.claim.alarms):
            return [Remark(Conclusion.ALARMS, places=[spot.point for spot in alarms])]
        if patches.area < patches.largest_area / 4:
            return [Remark(Reservation.SMALL_PART, area=patches.area, largest=patches.largest_area)]
        if left_out := self._team.left_out():
            return [Remark(Reservation.MATE_LEFT_OUT, robot=name, fault=fault)
                    for name, fault in left_out.items()]
        remarks = self._search.caveats(now)
        return remarks if now.settings.explore else remarks + edges(now.floor)
