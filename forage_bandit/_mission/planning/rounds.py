"""Says when the mission ends, and begins a patrol's next round when nothing is left to read."""

import math
from dataclasses import replace

import numpy as np

from ..arrays import distances, parts_of
from ..belief.knowledge import Knowledge
from ..belief.situation import Situation
from ..cache import cached_by
from ..events import Claim, Progress, Spot
from ..floor.floor import Floor
from ..inputs.robot_state import NEAR
from ..reasons import Conclusion, Ending, Remark
from ..records import (
    STUCK_AFTER,
    BaselineSet,
    Constant,
    Differs,
    Frozen,
    Jump,
    Known,
    Lag,
    Recheck,
    Superseded,
    Withdrawn,
)
from ..searches.changes import new_leaks
from ..searches.review import Reviewer
from ..searches.search import Search
from ..sensor.lag import AT_REST
from ..settings import REVIEW_EVERY
from .planner import Planner

OVEREXPOSED = Remark(Ending.LIMIT_REACHED, name='max_exposure')
_LAST_RETRIES = 3.0  # A sweep waits this many times retry_after for floor that is set aside.


class Rounds:
    def __init__(self, knowledge: Knowledge, search: Search, reviewer: Reviewer,
                 planner: Planner) -> None:
        self._knowledge = knowledge
        self._log = knowledge.log
        self._search = search
        self._reviewer = reviewer
        self._planner = planner
        self._left: tuple[float, int] | None = None  # What was still open when the sweep ended.
        self._idle_from: int | None = None  # The pull at which the planner ran out of work.

    def _is_swept(self) -> bool:
        """Whether the sweep has ended, and no new polygon, map or exceedance has added work."""
        return self._left is not None and bool(
            np.less_equal(_left(self._reviewer.claim), self._left).all())

    def ending(self, progress: Progress) -> Remark | None:
        """Why the mission should end now, if it should."""
        settings = self._knowledge.settings
        if 0 < settings.max_exposure <= progress.exposure:
            return OVEREXPOSED
        if self._is_swept():
            return Remark(Ending.SWEPT)
        own = self._search.ending(self._knowledge.now)
        if own and isinstance(own.reason, Conclusion):  # It tells more than a limit does.
            return own
        for name, total in (('max_steps', progress.steps), ('max_duration', progress.duration),
                            ('max_distance', progress.distance)):
            if 0 < getattr(settings, name) <= total:
                return Remark(Ending.LIMIT_REACHED, name=name)
        return own

    def reopen(self) -> None:
        self._left = self._idle_from = None
        self._planner.start_afresh()

    def restart(self) -> None:
        """Every claim must be earned again. The alarms stay."""
        self._log.begin_round()
        self._knowledge.note(Superseded(0, self._log.pulls - 1))
        for kind in self._search.lapsing:
            for record in self._log.own(kind):
                self._log.note(Withdrawn(id=record.id))
        self._knowledge.epoch += 1
        self.reopen()

    def acknowledge(self) -> None:
        settings = self._knowledge.settings
        if settings.patrol:
            claim = self._reviewer.claim
            self._take_as_known([*claim.hotspots, *new_leaks(claim, settings)])
        self._knowledge.note(*(replace(each, open=False) for each in self._log.own(Differs)
                               if each.open))
        self._reviewer.conclude()

    def update(self) -> None:
        if not self._knowledge.ready:
            return
        now = self._knowledge.now
        patrol = now.settings.patrol
        if patrol:
            self._recheck_what_is_shut_off(now.floor)
        if patrol and self._search.ends_round(now, self._reviewer.claim):
            self._next_round(now)
        elif not self._planner.is_exhausted(now):
            self._idle_from = self._idle_from if self._planner.role == 'idle' else None
        elif not self._is_worth_waiting(now):
            if patrol:
                self._next_round(now)
            else:
                self._left = _left(self._reviewer.claim)

    def _is_worth_waiting(self, now: Situation) -> bool:
        """Whether a sweep with nothing to do should wait before it ends.

        Some doubts lift by themselves, and floor that was set aside gets another chance.
        """
        log = self._log
        self._idle_from = self._idle_from or now.pulls
        idle = now.pulls - self._idle_from
        waited = idle * now.settings.sample_period
        if log.still_open(Jump) or now.floor.unexplored.any():
            return True
        compared = now.settings.patrol and log.round_began
        if compared and now.atlas.lacks_pulls_before(self._idle_from):
            return True  # The end of this round is yet to be compared with the last.
        lag = log.still_open(Lag)
        frozen = log.still_open(Frozen)
        if lag and not (frozen or log.still_open(Constant)) and idle < AT_REST + REVIEW_EVERY:
            return True
        squares = log.evidence().squares
        awaited = (squares['held_back'] & (squares['origin'] != log.ledger.origin)).any()
        if waited < STUCK_AFTER and (frozen or awaited):
            return True
        return bool(waited < _LAST_RETRIES * now.settings.retry_after
                    and self._reviewer.claim.areas.get('set_aside'))

    def _next_round(self, now: Situation) -> None:
        """The hot spots that raise no alarm are those of the first round that still hold."""
        log = self._log
        baseline = self._search.is_baseline(now, self._reviewer.claim)
        self._reviewer.conclude()
        claim = self._reviewer.claim
        # Readings that fade with a half life make a peak vanish for a while, though it is there.
        fading = now.settings.half_life and self._search.steers_by_best
        for known in () if fading else log.own(Known):
            if all(math.dist(spot.point, known.point) > now.settings.separation
                   for spot in (*claim.hotspots, *claim.undecided)):
                log.note(Withdrawn(id=known.id))
        if baseline and not log.own(BaselineSet):
            self._take_as_known(claim.hotspots)
            log.note(BaselineSet())
        log.begin_round()
        self.reopen()

    def _take_as_known(self, spots: list[Spot]) -> None:
        for spot in spots:
            if all(math.dist(spot.point, known.point) > NEAR
                   for known in self._log.own(Known)):
                self._log.note(Known(*spot.point))

    @cached_by(lambda self, floor: (floor, self._log.ledger.round))
    def _recheck_what_is_shut_off(self, floor: Floor) -> None:
        """The round before speaks for floor that the robot is yet to pass, but not for floor that
        it has found it cannot reach."""
        log = self._log
        patches = floor.patches
        shut = np.flatnonzero(floor.shut_off & floor.searched & ~floor.too_small)
        if not (log.round_began and len(shut)):
            return
        parts = parts_of(patches.layout.ways, shut)
        evidence = log.evidence()
        earlier = evidence.squares[evidence.trusted & (evidence.squares['age'] > 0)]
        for points in (patches.waypoints[shut[parts == part]] for part in np.unique(parts)):
            x, y = points.mean(axis=0).tolist()
            extent = float(distances(points, (x, y)).max()) + patches.cells.patch_size
            record = Recheck(0, log.round_began - 1, x, y, extent + patches.probes.reach)
            if record.covers(earlier['x'], earlier['y']).any():
                log.note(record)


def _left(claim: Claim) -> tuple[float, int]:
    return (claim.areas.get('unchecked', 0.0),
            sum(each.state == 'open' for each in claim.exceedances))
