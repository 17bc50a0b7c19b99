"""What the mission claims to have found, and whether that or another limit ends it."""

from .._tuning import TUNING
from .events import BestSpot, Emit, NoBest, Progress
from .readout import best_spot
from .search import Search


class Verdict:
    """It is reviewed after pulls and maps, and never because someone asks."""

    def __init__(self, search: Search, emit: Emit) -> None:
        self._search, self._emit = search, emit
        self.best: BestSpot | None = None
        self._assessed = 0, 0  # at which pull, and on how many patches
        self._insist_on: float | None = None

    def review(self, force: bool = False) -> None:
        search, best = self._search, self.best
        patch = search.best_patch() if search.ready else None
        pulls, count = self._assessed
        if patch is None:
            self.best = self._insist_on = None
            if best:
                self._emit(NoBest())
        elif (force or best is None or search.patches.waypoint(patch) != (best.x, best.y)
              or search.store.pulls - pulls >= TUNING.assess_every
              or search.patches.count != count):
            self._assess()
        if search.ready:
            search.policy.insist_on = self._insist_on

    def _assess(self) -> None:
        search, found = self._search, best_spot(self._search)
        assert found is not None
        (self.best, tolerance), self._assessed = found, (search.store.pulls, search.patches.count)
        sure = self.best.probability >= (search.settings.confidence or TUNING.usual_confidence)
        self._insist_on = None if sure else tolerance
        self._emit(self.best)

    def limit_reached(self, progress: Progress) -> str:
        totals = {'max_steps': progress.steps, 'max_duration': progress.duration,
                  'max_distance': progress.distance,
                  'confidence': self.best.probability if self.best else 0.0}
        return next((f'{name} reached' for name, value in totals.items()
                     if 0 < getattr(self._search.settings, name) <= value), '')

    def caveat(self) -> str:
        """What a user must know before trusting the claim."""
        patches = self._search.patches
        if patches.area >= patches.largest_area / 4:
            return ''
        return (f'only {patches.area:.0f} m2 can be reached and are searched; another part of the '
                f'map has {patches.largest_area:.0f} m2')
