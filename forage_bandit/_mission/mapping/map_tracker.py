"""The succession of maps: which to cut next, and whether it shows the same building."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ..._checks import Point
from ..._maps.fingerprint import mostly_covers
from ..._maps.grid import INSCRIBED, UNKNOWN, Grid, MapError, same_frame, same_grid
from ..._maps.registration import Match, match
from ..belief.derivation import Believed, Derived
from ..belief.knowledge import Knowledge
from ..events import Emit, WrongBuilding
from ..floor.patch_map import PatchMap
from ..settings import MissionSettings

_EVEN_ODDS = 50  # The occupancy, in per cent, of a cell that is as likely to be taken as free.
# The budget for cutting maps again, in patches a second, however little has changed.
_CUT_RATE = 300.0
_CUT_WORTH = 20.0  # Each patch that has changed adds this many patches to that budget.


class Pending(Protocol):
    """The part of concurrent.futures.Future that is needed here."""

    def done(self) -> bool: ...

    def result(self) -> Any: ...


Submit = Callable[[Callable[[], Any]], Pending]


class AtOnce:
    """Runs a job on the spot."""

    def __init__(self, job: Callable[[], Any]) -> None:
        self._result = job()

    def done(self) -> bool:
        return True

    def result(self) -> Any:
        return self._result


@dataclass(frozen=True, eq=False)
class _Cut:
    """The slow part of taking a new map, which may run on any thread."""

    grid: Grid
    keepout: Grid | None
    places: list[Point]
    believed: Believed
    known: Grid | None  # The fingerprint of the map on which the readings were taken.

    def __call__(self) -> tuple[Derived, Match | None] | MapError:
        """Cut the map and derive the belief on it, or return the error that prevents that.

        The match says how the building has moved, and is None if it is another building.
        """
        try:
            patches = PatchMap(self.believed.model.settings, self.grid, self.keepout, self.places)
        except MapError as error:
            return error
        return self.believed.derive(patches), (match(self.known, patches.fingerprint) if self.known
                                               else Match())


class MapTracker:
    """Decides when to cut a map into patches, and whether to adopt the result.

    A cut is ordered for a new map, or when the robot is on another floor, and never for a bad pose.
    """

    def __init__(self, knowledge: Knowledge, known: Grid | None, submit: Submit,
                 emit: Emit) -> None:
        self._knowledge = knowledge
        self._submit = submit
        self._emit = emit
        self.grid: Grid | None = None
        self.keepout: Grid | None = None
        self.fingerprint = known
        self.problem = ''  # It says why the newest map gave no patches.
        self.foreign = False  # The newest map is of another building.
        self._anchor: list[Point] = []  # The robot's last place on the patches.
        self._ordered: _Cut | None = None
        self._pending: Pending | None = None
        self.match = Match()  # How the building has moved on the map that was last adopted.
        self._news = 0.0  # The square metres by which the newest map differs from the last cut.
        self._cut_at = -np.inf
        self._doubted = False

    def offer(self, grid: Grid) -> None:
        """Take a new map. SLAM sends unchanged ones again, and those cost only the comparison."""
        settings = self._knowledge.settings
        grid = _own_copy(grid)
        if not settings.costmap:
            # A cell that is not free, yet no likelier to be taken than not, is as good as unknown.
            # Cartographer leaves cells of exactly 50 along the edge of what it has seen.
            grid.data[(grid.data >= settings.free_threshold) & (grid.data <= _EVEN_ODDS)] = UNKNOWN
        if not same_grid(grid, self.grid):
            last = self._ordered
            self.grid = grid
            self._news = _difference(last.grid, grid, settings) if last else np.inf

    def offer_keepout(self, keepout: Grid) -> None:
        if not same_grid(keepout, self.keepout):
            self.keepout = _own_copy(keepout)

    def forget(self) -> None:
        """Forget which building the readings were of. With none left, any building will do."""
        floor = self._knowledge.floor
        self.fingerprint = floor.patches.fingerprint if floor else None
        if self.foreign or self._pending:
            self._ordered = self._pending = None

    @property
    def behind(self) -> bool:
        """Whether a map has come that is not yet cut."""
        return bool(self._news or self._pending)

    def update(self, position: Point, time: float, idle: bool, closing: bool) -> bool:
        """Return whether the mission has moved onto new patches.

        An `idle` robot may be waiting for them. While a loop is `closing`, the map may bend.
        """
        if self.foreign and closing and not self._doubted:
            self._ordered = None
        self._doubted = closing
        if self._pending is None and self.grid is not None and (
                self._due(position) or self._worth_cutting(time, idle or closing)):
            self._news = 0.0
            self._cut_at = time
            believed = self._knowledge.field.believed()
            self._ordered = _Cut(self.grid, self.keepout, [position, *self._anchor], believed,
                                 self.fingerprint if len(believed.rows) else None)
            self._pending = self._submit(self._ordered)
        if self._pending is None or not self._pending.done():
            return False
        outcome = self._pending.result()
        self._pending = None
        if isinstance(outcome, MapError):
            self.problem = str(outcome)
            return False
        return self._adopt(*outcome)

    def _worth_cutting(self, time: float, urgent: bool) -> bool:
        """Whether the newest map has changed enough to be cut now.

        The cost of a cut grows with the floor, so on a large one small changes are gathered first.
        """
        if not self._news or urgent or not self._knowledge.ready or self.problem or self.foreign:
            return bool(self._news)
        changed = self._news / self._knowledge.settings.patch_size ** 2
        return (_CUT_RATE * (time - self._cut_at) + _CUT_WORTH * changed
                >= self._knowledge.now.patches.count)

    def _due(self, position: Point) -> bool:
        last = self._ordered
        if last is None or last.keepout is not self.keepout:
            return True
        if self.problem or self.foreign:
            return False
        if self._knowledge.now.patches.nearest(position) is not None:
            self._anchor = [position]
        return self._knowledge.now.patches.on_another_floor(position)

    def _adopt(self, derived: Derived, found: Match | None) -> bool:
        if (found is None and self._doubted and self._knowledge.ready and self.fingerprint
                and mostly_covers(self.fingerprint, derived.patches.fingerprint)):
            found = Match()
        # A running map may be corrected. One that starts elsewhere has another frame.
        self.problem = ''
        self.foreign = found is None or bool(found.metres and not self._knowledge.ready)
        if found is None or self.foreign:
            if not self._knowledge.ready:
                self._emit(WrongBuilding())
            return False
        self.match = found
        self._knowledge.adopt(derived)
        self.fingerprint = derived.patches.fingerprint
        return True

    def safe(self, point: Point) -> bool:
        """Whether the robot fits at a point on the newest map, cut yet or not."""
        patches = self._knowledge.now.patches
        assert self.grid is not None
        if patches.grid is self.grid and patches.keepout is self.keepout:
            return patches.cells.fits(point)
        return patches.cells.would_fit(point, self.grid, self.keepout)


def _difference(old: Grid, new: Grid, settings: MissionSettings) -> float:
    """Roughly the square metres that have changed between free, taken and unknown."""
    threshold = INSCRIBED if settings.costmap else settings.free_threshold
    before, after = ((grid.data >= 0).view(np.int8) + (grid.data >= threshold)
                     for grid in (old, new))
    if same_frame(old, new):
        return int(np.count_nonzero(before != after)) * new.resolution ** 2
    return 1 + abs(int(np.count_nonzero(after)) * new.resolution ** 2
                   - int(np.count_nonzero(before)) * old.resolution ** 2)


def _own_copy(grid: Grid) -> Grid:
    """A copy of the grid, since the caller may go on drawing in its array."""
    return Grid(grid.data.copy(), grid.resolution, grid.origin)
