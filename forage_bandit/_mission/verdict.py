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
        self.tolerance = 0.0  # the best spot's, on the belief's scale
        self._was_sure = False

    def review(self, force: bool = False) -> None:
        search, best = self._search, self.best
        patch = search.best_patch() if search.ready else None
        pulls, count = self._assessed
        if patch is None:
            self.best = None
            if best:
                self._emit(NoBest())
        elif (force or best is None or search.patches.waypoint(patch) != (best.x, best.y)
              or search.store.pulls - pulls >= TUNING.assess_every
              or search.patches.count != count):
            self._assess()

    def _assess(self) -> None:
        search, found = self._search, best_spot(self._search)
        assert found is not None
        (self.best, self.tolerance), self._assessed = found, (search.store.pulls,
                                                              search.patches.count)
        self._was_sure = self.best.probability >= self._usual()
        self._emit(self.best)

    def _usual(self) -> float:
        return TUNING.still_sure if self._was_sure else TUNING.usual_confidence

    def wanted(self) -> float | None:
        """The probability to check the floor for; None leaves the policy to its limits.

        Unasked, checking must not keep the robot from the peak, nor end all search for good.
        """
        search, settings = self._search, self._search.settings
        if settings.confidence or settings.horizon or settings.half_life:
            return settings.confidence or None
        patience = TUNING.resting_hops if self._was_sure else TUNING.checking_hops
        hops = search.belief.steps / settings.pace
        return self._usual() if hops < patience * search.patches.count else None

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
