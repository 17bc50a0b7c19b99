"""Follows the robot's look at an exceedance, and says when it is refuted."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ...._checks import Point
from ...arrays import distances, top_places
from ...evidence.squares import readings_of
from ...records import (
    LOOK,
    SAME_SPOT,
    SPOT,
    WITNESSES,
    Gone,
    Lag,
    Record,
    Refuted,
    Standing,
    Suspicion,
    is_sound,
)
from ...settings import OFF_SCALE, USUAL_SPEED
from .assessment import Assessment
from .sites import Site, connected_reach

LONGEST_DELAY = 5.0  # Seconds by which a driver may stamp its readings late.
_SAME_LEAK = LONGEST_DELAY * USUAL_SPEED  # In metres.


@dataclass
class _Look:
    place: Point
    pulls: int = 0
    count: float = 0.0
    shortfall: float = 0.0


class SecondLook:
    def __init__(self) -> None:
        self._look: _Look | None = None

    def review(self, before: Assessment, tops: np.ndarray, rows: np.ndarray) -> list[Record]:
        """Take one pull: its readings as plain rewards, and its rows with the lag undone.

        `before` is the assessment of the evidence without it.
        """
        sprt = before.sprt
        place = (float(rows['x'].mean()), float(rows['y'].mean()))
        high = (tops == OFF_SCALE) | ((tops > sprt.threshold) & (rows['value'] > sprt.fit.highest))
        site = next((site for site in before.sites.found if len(site.exceeding) and not site.seen
                     and math.dist(site.place, place) <= SPOT), None)
        if high.any() or site is None or not _can_refute(before, site):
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
        level = sprt.threshold - look.shortfall / look.count
        return _refutation(before, site) if _stood_alone(before, site, level) else []


def _stood_alone(before: Assessment, site: Site, level: float) -> bool:
    """Whether no other reading of this round bears a site out. A look there has found this `level`.

    A rise that lasted and is gone was a release or a failing sensor, and a person must look. With
    late stamps, two passes through one leak put it as far apart as a robot drives meanwhile.
    """
    squares = before.evidence.squares
    fit = before.sprt.fit
    metres = distances(top_places(squares), site.place)
    recent = (squares['age'] == 0) & (squares['standing'] != Standing.STALE)
    high = recent & before.exceeding & (metres <= _SAME_LEAK)
    flanks = recent & ~before.exceeding & (metres <= SAME_SPOT) & (
        squares['peak'] - level > fit.highest - fit.background)
    again = any(math.dist(each.point, site.place) <= _SAME_LEAK
                for each in before.evidence.of_kind(Refuted, this_round=True))
    return not high.any() or not (flanks.any() or again or squares['overs'][high].max() > 1
                                  or np.ptp(squares['pull'][high]))


def _can_refute(before: Assessment, site: Site) -> bool:
    doubted = any(each.open and each.about == before.evidence.origin
                  for each in before.evidence.of_kind(Suspicion) if not isinstance(each, Lag))
    return math.isfinite(before.sprt.noise) and not doubted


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
