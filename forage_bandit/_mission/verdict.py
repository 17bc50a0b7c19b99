"""What the mission claims to have found, and whether that or another limit ends it."""

from .._tuning import TUNING
from .events import BestSpot, Emit, NoBest, Progress
from .reading_store import VOID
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
        self._insist_on = tolerance if self.best.probability < self._wanted() else None
        self._emit(self.best)

    def _wanted(self) -> float:
        """The probability to check the floor for. Unasked, that must not keep it from the peak."""
        search, settings = self._search, self._search.settings
        rows = search.store.rows()
        pulls = rows['pulls'][rows['spike'] != VOID].sum()
        patient = pulls < TUNING.checking_hops * settings.pace * search.patches.count
        unasked = patient and not settings.horizon and not settings.half_life
        return settings.confidence or TUNING.usual_confidence * unasked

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
