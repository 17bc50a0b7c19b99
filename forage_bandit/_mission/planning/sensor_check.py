"""The last errand of a sweep: to see that its top is one, and that the sensor repeats itself."""

from dataclasses import replace

import numpy as np

from ..._checks import Point
from ..arrays import distances, places
from ..belief.situation import Situation
from ..evidence.log import EvidenceLog
from ..records import SPOT, Began, Frozen, Unrepeated
from ..sensor.ceiling import top_of
from ..sensor.fit import SensorFit, fit_sensor
from ..sensor.repeat import agrees, references, track_of_the_round
from ..touring.decision import Decision


class SensorCheck:
    """The round's `Began` record is open from the first goal of the sweep until this is done."""

    def __init__(self, log: EvidenceLog) -> None:
        self._log = log
        self._since: int | None = None  # The pull at which the sweep ran out of goals.
        self._agreed: set[int] = set()  # The indices of the references that were borne out.

    def sweep_goes_on(self) -> None:
        """What is read from now on is not covered by any earlier check."""
        self._since = None
        if (began := self._log.of_this_round(Began)) and not began.open:
            self._log.note(replace(began, open=True))

    def next_goal(self, now: Situation) -> Decision | None:
        log = self._log
        began = log.of_this_round(Began)
        if not (began and began.open) or log.still_open(Frozen):
            return None
        if self._since is None:
            self._since = now.pulls
            self._agreed = set()
        evidence = log.evidence()
        fit = fit_sensor(evidence.squares[evidence.trusted], now.settings)
        routes = now.policy.routes()
        hops = now.hops_to_goals(routes)
        aims = _unread_round_the_top(now, fit, hops) | self._to_repeat(now, fit, hops)
        if not aims or log.still_open(Unrepeated):
            log.note(replace(began, open=False))
            return None
        patch = min(aims, key=hops.item)
        return Decision(patch, routes, 'sensor_check', aim=aims[patch])

    def _to_repeat(self, now: Situation, fit: SensorFit, hops: np.ndarray) -> dict[int, Point]:
        """The places that are still to be read again, by patch. One that differs gets a record."""
        track = track_of_the_round(self._log, now.field.model)
        patches = now.patches.locate_all(places(track))
        earlier = track['pull'] < self._since
        reachable = np.isfinite(np.r_[hops, np.inf][patches])
        aims = {}
        for index, reference in enumerate(references(track[earlier & reachable], fit)):
            if index in self._agreed:
                continue
            metres = distances(places(track), reference.point)
            patch = int(patches[np.where(earlier & reachable, metres, np.inf).argmin()])
            there = ~earlier & ((patches == patch) | (metres <= SPOT))
            outcome = agrees(reference, track[there], fit, now.settings.sample_period)
            if outcome is None:
                aims[patch] = reference.point
            elif outcome:
                self._agreed.add(index)
            else:
                self._log.note(Unrepeated(*reference.point, open=True))
        return aims


def _unread_round_the_top(now: Situation, fit: SensorFit, hops: np.ndarray) -> dict[int, None]:
    """A pass at the radius of a sweep shows too little of a top to tell its shape."""
    if not (top := top_of(fit, now.settings)):
        return {}
    near = top.points[distances(top.points, top.points[0]) <= now.settings.separation]
    return {each: None for patch in now.patches.locate_all(near).tolist() if patch >= 0
            for each in now.patches.neighbours(patch)
            if np.isfinite(hops[each]) and not now.read[each]}
