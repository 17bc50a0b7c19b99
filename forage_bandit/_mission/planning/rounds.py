"""Ends a sweep, and begins each round of a patrol, when the planner has nothing left to do."""

import math

import numpy as np
from scipy.sparse import csgraph

from ..belief.search import Search
from ..events import Claim, Spot
from ..floor.floor import Floor
from ..inputs.robot_state import NEAR
from ..records import (
    STUCK_AFTER,
    Baseline,
    Constant,
    Frozen,
    Jump,
    Known,
    Lag,
    OverRange,
    Recheck,
    Record,
    Silent,
    Withdrawn,
)
from ..searches.review import Verdict
from ..sensor.lag import AT_REST
from .planner import Planner

_LAST_RETRIES = 3.0  # A sweep waits this many times retry_after for floor that is set aside.


class Rounds:
    def __init__(self, search: Search, verdict: Verdict, planner: Planner) -> None:
        self._search = search
        self._log = search.log
        self._verdict = verdict
        self._planner = planner
        self._left: tuple[float, int] | None = None  # What was still open when the sweep ended.
        self._idle_from: int | None = None  # The pull at which the planner ran out of work.
        # The floor and the round for which a patrol last looked for floor that is shut off.
        self._rechecked: tuple[Floor | None, int] = None, 0

    @property
    def swept(self) -> bool:
        """Whether the sweep has ended, and no new polygon, map or exceedance has added work."""
        return self._left is not None and bool(
            np.less_equal(_left(self._verdict.findings), self._left).all())

    def reopen(self) -> None:
        self._left = self._idle_from = None
        self._planner.begin_round()

    def restart(self) -> None:
        """An all-clear must be earned again, and a patrol takes its alarms as heard."""
        settings = self._search.settings
        if settings.patrol:
            self._acknowledge(self._verdict.findings.hotspots)
        elif settings.sweeps:
            self._log.begin_round()
        lapsed: list[Record] = [*self._log.own(Silent)]
        if settings.threshold is None:  # With one, a second look must refute them.
            lapsed += self._log.own(OverRange)
        for record in lapsed:
            self._log.note(Withdrawn(id=record.id))
        self.reopen()

    def update(self) -> None:
        search = self._search
        verdict = self._verdict
        settings = self._search.settings
        if not search.ready or not (settings.sweeps or settings.patrol):
            return
        if not self._planner.sweeps:
            # With no threshold, a patrol begins when the search for the best spot would end.
            searched = bool(verdict.findings.verdict == 'found' or verdict.findings.flat
                            or verdict.ridge)
            if searched or not self._planner.peak.plans_tours:
                self._next_round(baseline=searched)
            return
        if settings.patrol:
            self._recheck_what_is_shut_off()
        if not self._planner.exhausted:
            self._idle_from = self._idle_from if self._planner.role == 'idle' else None
        elif not self._is_worth_waiting():
            if settings.patrol:
                self._next_round(baseline=True)
            else:
                self._left = _left(verdict.findings)

    def _is_worth_waiting(self) -> bool:
        """Whether a sweep with nothing to do should wait before it ends.

        Some doubts lift by themselves, and floor that was set aside gets another chance.
        """
        search = self._search
        log = self._log
        settings = self._search.settings
        self._idle_from = self._idle_from or log.store.pulls
        waited = (log.store.pulls - self._idle_from) * settings.sample_period
        lag = log.still_open(Lag)
        evidence = self._verdict.assessment.evidence
        if log.still_open(Jump) or search.floor.unexplored.any():
            return True
        dead = log.still_open(Frozen) or log.still_open(Constant)
        if lag and not (lag.blamed or dead) and log.store.pulls - self._idle_from < 2 * AT_REST:
            return True
        if waited < STUCK_AFTER and (log.still_open(Frozen) or (
                evidence.squares['held_back'] & (evidence.squares['origin'] != evidence.origin)
        ).any()):
            return True
        return bool(waited < _LAST_RETRIES * settings.retry_after
                    and self._verdict.findings.areas.get('set_aside'))

    def _next_round(self, baseline: bool) -> None:
        """The hot spots that raise no alarm are those of the first round that still hold."""
        log = self._log
        settings = self._search.settings
        self._verdict.review(force=True)
        found = self._verdict.findings
        # Readings that fade with a half life make a peak vanish for a while, though it is there.
        fading = settings.half_life and settings.threshold is None
        for known in () if fading else log.own(Known):
            if all(math.dist((spot.x, spot.y), known.point) > settings.separation
                   for spot in (*found.hotspots, *found.undecided)):
                log.note(Withdrawn(id=known.id))
        if baseline and not log.own(Baseline):
            self._acknowledge(found.hotspots)
            log.note(Baseline())
        log.begin_round()
        self.reopen()

    def _acknowledge(self, spots: list[Spot]) -> None:
        for spot in spots:
            if all(math.dist((spot.x, spot.y), known.point) > NEAR
                   for known in self._log.own(Known)):
                self._log.note(Known(spot.x, spot.y))

    def _recheck_what_is_shut_off(self) -> None:
        """The round before speaks for floor that the robot is yet to pass, but not for floor that
        it has found it cannot reach."""
        floor = self._search.floor
        log = self._log
        if self._rechecked == (floor, log.ledger.round) or not log.round_began:
            return
        self._rechecked = (floor, log.ledger.round)
        patches = floor.patches
        if not len(shut := np.flatnonzero(floor.shut_off & floor.searched & ~floor.too_small)):
            return
        count, parts = csgraph.connected_components(patches.layout.ways[shut][:, shut])
        squares = log.evidence().squares
        earlier = squares[self._verdict.assessment.trusted & (squares['age'] > 0)]
        for points in (patches.waypoints[shut[parts == part]] for part in range(count)):
            x, y = points.mean(axis=0).tolist()
            extent = float(np.hypot(*(points - (x, y)).T).max()) + patches.cells.patch_size
            record = Recheck(0, log.round_began - 1, x, y,
                             extent + patches.probes.reach)
            if record.covers(earlier['x'], earlier['y']).any():
                log.note(record)


def _left(found: Claim) -> tuple[float, int]:
    return (found.areas.get('unchecked', 0.0),
            sum(each.state == 'open' for each in found.exceedances))
