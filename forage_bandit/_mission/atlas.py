"""The succession of maps: which to build next, and carrying what was learnt onto it."""

import math
from collections.abc import Callable

from .._checks import Point
from .._maps.grid import Grid, MapError, same_grid
from .._maps.sketch import same_building
from .knowledge import Knowledge, Snapshot
from .settings import MissionSettings
from .world import Build, World

_RETRY_AFTER = 0.5  # metres that a robot off its patches moves before they are cut again


class AnotherMapError(ValueError):
    """What was stored was learnt in another building."""


class Atlas:
    def __init__(self, settings: MissionSettings, snapshot: Snapshot | None) -> None:
        self._settings = settings
        self.world: World | None = None
        self.grid: Grid | None = None
        self.keepout: Grid | None = None
        self.problem = ''  # why the newest map gave no patches
        self._elsewhere = snapshot.knowledge if snapshot else Knowledge()  # not on the patches
        self._stored_sketch = snapshot.sketch if snapshot else None
        self._ordered: Build | None = None
        self._building = False

    def offer(self, grid: Grid | None, keepout: Grid | None) -> None:
        """SLAM sends unchanged maps again; those cost only the comparison."""
        self.grid = self.grid if grid is None or same_grid(grid, self.grid) else grid
        if keepout is not None and not same_grid(keepout, self.keepout):
            self.keepout = keepout

    def order(self, start: Point, off_patches: bool) -> Build | None:
        last = self._ordered
        if self.grid is None or self._building:
            return None
        if last and last.grid is self.grid and last.keepout is self.keepout and not (
                (off_patches or self.problem) and math.dist(start, last.start) > _RETRY_AFTER):
            return None
        self._ordered, self._building = Build(self._settings, self.grid, self.keepout, start), True
        return self._ordered

    def adopt(self, new: World | MapError) -> Callable[[int], int | None] | None:
        """Return what the old world's patches are called now, or None if the build failed."""
        self._building = False
        if isinstance(new, MapError):
            self.problem = str(new)
            return None
        if self._stored_sketch and not same_building(self._stored_sketch, new.sketch):
            raise AnotherMapError('it was recorded on another map')
        old = self.world
        self._elsewhere = self.knowledge().teach(new)
        self.world, self.problem, self._stored_sketch = new, '', None

        def patch_now(patch: int) -> int | None:
            return new.locate(old.waypoint(patch)) if old else None

        if old:
            new.walker.carry_on(old.walker, patch_now)
        return patch_now

    def knowledge(self) -> Knowledge:
        return self._elsewhere.with_world(self.world) if self.world else self._elsewhere

    def forget(self) -> None:
        self._elsewhere, self._stored_sketch = Knowledge(), None
        if self.world:
            self.world.forget()

    def safe(self, point: Point) -> bool:
        """Whether the robot fits at a point on the newest map, built yet or not."""
        world = self.world
        assert world is not None and self.grid is not None
        if world.grid is self.grid and world.keepout is self.keepout:
            return world.cells.fits(point)
        return world.cells.would_fit(point, self.grid, self.keepout)
