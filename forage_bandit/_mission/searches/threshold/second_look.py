"""Follows the robot's look at an exceedance, and says when it is refuted or has come again."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ...._checks import MAX_REWARD, Point
from ...arrays import distances, top_places
from ...evidence.squares import readings_of
from ...records import (
    SAME_SPOT,
    SPOT,
    WITNESSES,
    Gone,
    Lag,
    Record,
    Recurred,
    Refuted,
    Standing,
    Suspicion,
    is_sound,
)
from ...settings import OFF_SCALE, USUAL_SPEED
from .assessment import Assessment
from .sites import Site, connected_reach

# Seconds of quiet that refute an exceedance. Whiffs that come more seldom than this are missed.
LOOK = 30.0
LONGEST_DELAY = 5.0  # Seconds by which a driver may stamp its readings late.
_QUIET = 2  # Pulls between two high readings that make them two whiffs, and not one glitch.


@dataclass
class _Look:
    place: Point
    pulls: int = 0
    count: float = 0.0
    shortfall: float = 0.0


class SecondLook:
    def __init__(self) -> None:
        self._look: _Look | None = None
        self._quiet = _QUIET  # Pulls since the last high reading.

    def review(self, before: Assessment, tops: np.ndarray, rows: np.ndarray) -> list[Record]:
        """Take one pull: its readings as plain rewards, and its rows with the lag undone.

        `before` is the assessment of the evidence without it.
        """
        sprt = before.sprt
        place = (float(rows['x'].mean()), float(rows['y'].mean()))
        high = (tops == OFF_SCALE) | ((tops > sprt.threshold) & (rows['value'] > sprt.fit.highest))
        if high.any():
            x, y = rows[['x', 'y']][tops.argmax()].tolist()
            value = before.settings.sign * min(float(tops.max()), MAX_REWARD)
            recurred = self._quiet >= _QUIET
            self._quiet = 0
            self._look = None
            return _recurrence(before, x, y, value) if recurred else []
        self._quiet += 1
        site = next((site for site in before.sites.found if len(site.exceeding) and not site.seen
                     and math.dist(site.place, place) <= SPOT), None)
        if site is None or not _can_refute(before, site):
            self._look = None
            return []
        if self._look is None or math.dist(self._look.place, site.place) > SPOT:
            self._look = _Look(site.place)
        look = self._look
        look.pulls += 1
        look.count += len(rows)
        look.shortfall += float(sprt.shortfalls(rows['value']).sum())
        if (look.pulls < WITNESSES or look.pulls * before.settings.sample_period < LOOK
                or sprt.evidence(np.array([look.count]), np.array([look.shortfall]))
                < sprt.needed(before.settings.sureness)):
            return []
        self._look = None
        return _refutation(before, site)


def _recurrence(before: Assessment, x: float, y: float, value: float) -> list[Record]:
    """A record, if this high reading comes near an earlier one and none says so yet.

    With late stamps, two passes through one leak put it at different places. So "near" is as far as
    a robot drives during the longest delay.
    """
    squares = before.evidence.squares
    high = squares[before.exceeding & (squares['age'] == 0)]
    refuted = [each.point for each in before.evidence.of_kind(Refuted, this_round=True)]
    earlier = np.r_[top_places(high), np.reshape(refuted, (-1, 2))]
    metres = float(distances(earlier, (x, y)).min(initial=np.inf))
    known = any(each.covers(x, y) for each in before.recurred)
    if known or metres > LONGEST_DELAY * USUAL_SPEED:
        return []
    return [Recurred(x=x, y=y, radius=metres + SAME_SPOT, value=value)]


def _can_refute(before: Assessment, site: Site) -> bool:
    doubted = any(each.open and each.about == before.evidence.origin
                  for each in before.evidence.of_kind(Suspicion) if not isinstance(each, Lag))
    return math.isfinite(before.sprt.noise) and not doubted and not any(
        each.covers(*site.place) for each in before.recurred)


def _refutation(before: Assessment, site: Site) -> list[Record]:
    """The records that refute a site's high readings, one for each robot that took them.

    They cover only the readings so far, so that any later one counts again.

    An old hot spot that has gone takes with it the old readings on its slopes, since this round
    passes over that floor anyway.
    """
    squares = site.exceeding
    x, y = site.place
    stale = (squares['standing'] == Standing.STALE) | (
        is_sound(squares) & (squares['age'] > 0))
    spot = Refuted(x=x, y=y, radius=SAME_SPOT)
    slopes = Gone(x=x, y=y, radius=max(SAME_SPOT, connected_reach(
        site, before.settings.patch_size, before.settings.separation)))
    records: list[Record] = []
    for disc, chosen in ((spot, ~stale), (slopes, stale)):
        named = squares[chosen & disc.covers(squares['top_x'], squares['top_y'])]
        for origin in dict.fromkeys(named['origin'].tolist()):
            own = named[named['origin'] == origin]
            records.append(replace(
                disc, last=int(own['pull'].max()), listed=not records,
                value=before.settings.sign * float(readings_of(own).max()),
                about=None if origin == before.evidence.origin else origin))
    return records
