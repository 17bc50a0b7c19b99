"""Decides for every place whether a hot region lies round it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from scipy.sparse import csgraph

from ..._tuning import TUNING
from ..search import Search
from ..settings import MissionSettings
from .gauge import Gauge
from .peaks import Peak, local_peaks, shines_through, stands_alone
from .probes import Probes


class Ground(IntEnum):
    """What is known of a place. A patch is as the last of these that any of its probes is."""

    CLEAR = 0
    HOT = 1  # or on the slope of a hot spot, and not shown to be clear
    UNDECIDED = 2  # after a long look
    UNCHECKED = 3


@dataclass
class SweepMemory:
    """What a sweep knows beyond the readings."""

    cleared: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))  # the probes' places
    round_from: int = 0  # the pull at which a patrol's present round began
    known: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))  # spots that raise no alarm
    question: list[float | None] = field(default_factory=list)  # of which the probes are cleared


def question(settings: MissionSettings) -> list[float | None]:
    return [settings.threshold, settings.radius, settings.sureness]


class Tally:
    """For each probe, how many readings bear on it and how far they fall short in sum."""

    def __init__(self, probes: Probes, gauge: Gauge, cleared: np.ndarray) -> None:
        self._gauge, self.cleared = gauge, cleared
        self.counts, self.shortfalls = np.zeros((2, probes.count))
        self.hot = np.zeros(probes.count, bool)

    def add(self, rows: np.ndarray, pairs: np.ndarray, confidence: float) -> None:
        gauge, rows, touched = self._gauge, rows[pairs['i']], np.unique(pairs['j'])
        np.add.at(self.counts, pairs['j'], rows['count'])
        np.add.at(self.shortfalls, pairs['j'], rows['count'] * gauge.shortfalls(rows['value']))
        counts, shortfalls = self.counts[touched], self.shortfalls[touched]
        needed, low = gauge.needed(confidence), gauge.evidence(counts, shortfalls)
        self.cleared[touched] = low >= np.where(self.cleared[touched], 0, needed)
        self.cleared &= self.counts > 0
        # Any of very many places could seem hot by chance, but only its own could seem clear.
        self.hot[touched] = (gauge.evidence(counts, -shortfalls)
                             >= needed + math.log(len(self.counts)))


class Sweep:
    """`leads` are the peaks worth climbing, of which `suspects` seem hot and `tops` surely are.

    It is `final` for a recording, where nobody will go back to look. In a team, `as_told` gives
    the places at which the mates put some rows.
    """

    def __init__(self, search: Search, memory: SweepMemory, final: bool = False,
                 as_told: Callable[[np.ndarray], np.ndarray] | None = None) -> None:
        self._search, self.memory, self._final, self._as_told = search, memory, final, as_told
        self._built: tuple[object, float, int] | None = None  # for a belief, at some steps, a round
        self._stale = True
        self._probes: Probes | None = None
        self.tops: list[Peak] = []
        self.suspects: list[Peak] = []
        self.leads: list[int] = []
        self.total: Tally  # of all readings; these exist once it was refreshed
        self.round: Tally  # of those of a patrol's present round
        search.listeners.append(self._add)

    @property
    def probes(self) -> Probes:
        assert self._probes is not None
        return self._probes

    def saved(self) -> SweepMemory:
        """Its memory, brought up to date."""
        if self._probes:
            self.memory.cleared = self._probes.points[self.total.cleared]
        return self.memory

    def forget(self) -> None:
        self.memory, self._probes, self._built = SweepMemory(), None, None

    def doubt_all(self) -> None:
        """Readings have moved, so each place must be cleared by those that now bear on it."""
        self.memory.cleared, self._probes, self._built = np.zeros((0, 2)), None, None

    def refresh(self) -> None:
        belief, built, asked = self._search.belief, self._built, question(self._search.settings)
        if self.memory.question != asked:
            if self._probes:
                self.doubt_all()
            self.memory.question, built = asked, None
        if (built is None or built[0] is not belief or built[2] != self.memory.round_from
                or belief.steps >= TUNING.refit_growth * built[1] + 4):
            self._build(same_round=built is not None and built[2] == self.memory.round_from)
        if self._stale:
            self._find_tops()
        self._stale = False

    def _build(self, same_round: bool) -> None:
        search, memory, old = self._search, self.saved(), self._probes
        this_round = old.points[self.round.cleared] if old and same_round else np.zeros((0, 2))
        if old is None or old.patches is not search.patches:
            self._probes = Probes(search.patches, search.settings.radius)
            self._slopes = np.zeros(search.patches.count, bool)
        evidence, probes = search.evidence(), self.probes
        history = evidence.history(search.patches)
        self.gauge = Gauge.of(search, history[~history.spikes])
        self.total = self.round = Tally(probes, self.gauge, probes.at(memory.cleared))
        if memory.round_from:
            self.round = Tally(probes, self.gauge, probes.at(this_round))
        self._built = search.belief, search.belief.steps, memory.round_from
        self.seen = np.zeros(probes.count)  # the last pull before this round that bore on each
        self._fresh = np.zeros((2, search.patches.count))  # this round's count and shortfall
        self._add(evidence.rewards())

    def _add(self, rows: np.ndarray) -> None:
        if self._built is None or self._built[0] is not self._search.belief:
            return
        pairs, self._stale = self.probes.bearing(np.column_stack([rows['x'], rows['y']])), True
        if self._as_told and (rows['pull'] >= 0).any():
            # A nook that is cleared for us alone would call a mate across the floor.
            told, count = self.probes.bearing(self._as_told(rows)), self.probes.count
            pairs = pairs[np.isin(pairs['i'] * count + pairs['j'], told['i'] * count + told['j'])]
        self.total.add(rows, pairs, self._search.settings.sureness)
        if self.round is not self.total:
            pulls = rows['pull'][pairs['i']]
            new = pulls >= self.memory.round_from
            self.round.add(rows, pairs[new], self._search.settings.sureness)
            np.maximum.at(self.seen, pairs['j'][~new], pulls[~new])
            rows = rows[rows['pull'] >= self.memory.round_from]
            at = self._search.patches.cells.locate_all(np.column_stack([rows['x'], rows['y']]))
            shortfalls = self.gauge.shortfalls(rows['value'])
            for sums, each in zip(self._fresh, (1, shortfalls), strict=True):
                np.add.at(sums, at[at >= 0], (each * rows['count'])[at >= 0])

    def change(self) -> tuple[float, float, float] | None:
        """The x, y and radius of a place that this round has read quite otherwise than before."""
        now, total, gauge, radius = self.round, self.total, self.gauge, self._search.settings.radius
        reach, waypoints = TUNING.change_reach * radius, self._search.patches.waypoints
        for top in (peak.patch for peak in self.tops):
            count, shortfall = self._fresh[:, top]
            if count >= 2 * gauge.glance and shortfall > count * gauge.margin / 2:
                return (*self._search.patches.waypoint(top), reach)
        both = np.flatnonzero((now.counts >= gauge.glance) & (total.counts - now.counts > 0.5))
        counts, before = now.counts[both], total.counts[both] - now.counts[both]
        was = (total.shortfalls[both] - now.shortfalls[both]) / before
        least = np.maximum(TUNING.change_noises * gauge.noise * np.sqrt(1 / counts + 1 / before),
                           gauge.margin / 2)
        for x, y in self.probes.points[both[was - now.shortfalls[both] / counts > least]].tolist():
            # On a hot spot's slope, any two passes differ.
            room = min((math.dist((x, y), waypoints[peak.patch]) - radius for peak in self.tops
                        if self._fresh[0, peak.patch] < self._search.belief.weights[peak.patch]),
                       default=reach)
            if room > 1.5 * radius:
                return x, y, min(room, reach)
        return None

    def unseen_tops(self) -> list[int]:
        """The hot spots that a later round has yet to read again."""
        return [peak.patch for peak in self.tops
                if self.memory.round_from and self._fresh[0, peak.patch] < 2 * self.gauge.glance]

    def _find_tops(self) -> None:
        search, gauge, patches = self._search, self.gauge, self._search.patches
        (means, deviations), sloped = search.belief.moments(), self._slopes
        self.tops, self.suspects, self.leads = [], [], []
        self._slopes = np.zeros(patches.count, bool)
        if np.isinf(gauge.noise) or np.isinf(deviations).any() or not search.heard():
            return
        level, lead, foot, last_foot = search.warp(
            gauge.threshold - np.array([0, TUNING.lead, TUNING.slope, 1]) * gauge.margin)
        hot = self.probes.any_of(self.total.hot)
        # What was a slope stays one, or the robot would be called back for a slight change.
        raised = ((means >= np.where(sloped, last_foot, foot)) | hot) & search.searched
        for peak in local_peaks(patches, means, deviations, raised) if raised.any() else ():
            top = peak.patch
            if means[top] <= (foot if hot[top] else lead):
                continue
            alone = stands_alone(patches, means, top, 2 * search.settings.radius)
            if ((peak.clarity < TUNING.distinct and not alone)
                    or shines_through(patches, means, top, raised & (search.belief.weights > 0))):
                continue
            self.leads.append(top)
            self.suspects += [peak] * bool(hot[top] or means[top] > level)
            around = [top, *patches.arms.neighbours(top).tolist()]
            above = hot[top] or (means[top] > level and hot[around].any()) or (
                means[top] - level > TUNING.no_chance * deviations[top])
            if self._final and (count := search.belief.weights[top]) >= TUNING.witnesses:
                bar = gauge.threshold + TUNING.no_chance * gauge.scatter / count ** 0.5
                above = above or search.belief.read_above(search.warp(bar))[top]
            seen = (self._final or search.belief.pulls_at(top) >= TUNING.witnesses
                    or np.count_nonzero(search.belief.read_above(level)[around]) > 1)
            distinct = (peak.clarity >= TUNING.distinct_alone
                        and peak.rise >= TUNING.tolerance * (means[top] - foot))
            if above and distinct and seen:
                self.tops.append(peak)
        if self.tops:
            inside = np.flatnonzero(raised)
            parts = csgraph.connected_components(patches.layout.ways[inside][:, inside])[1]
            proven = [peak.patch for peak in self.tops] + np.flatnonzero(hot & raised).tolist()
            self._slopes[inside] = np.isin(parts, parts[inside.searchsorted(proven)])

    def grounds(self, tally: Tally) -> np.ndarray:
        """The Ground of each probe."""
        sloping = self._slopes[self.probes.patch] & (tally.counts >= self.gauge.glance)
        grounds = np.select([tally.cleared, sloping, tally.counts >= self.gauge.patience],
                            [Ground.CLEAR, Ground.HOT, Ground.UNDECIDED], Ground.UNCHECKED)
        # A region that is smaller than the radius need not be found, but is not passed over.
        for peak in self.suspects:
            if peak in self.tops or peak.patch in self.unproven():
                own = (self.probes.patch == peak.patch) & (grounds != Ground.UNCHECKED)
                grounds[own] = Ground.HOT if peak in self.tops else Ground.UNDECIDED
        return grounds

    def unproven(self) -> list[int]:
        """The suspects that are neither hot spots nor just a bump on the slope of one."""
        return [peak.patch for peak in self.suspects if peak not in self.tops
                and (peak.clarity >= TUNING.distinct or not self._slopes[peak.patch])]

    def patch_grounds(self) -> np.ndarray:
        grounds = np.zeros(self._search.patches.count, int)
        tally = self.total if self._search.settings.patrol else self.round
        np.maximum.at(grounds, self.probes.patch, self.grounds(tally))
        return grounds
