"""The search for the sources themselves. It goes where a reading teaches most for the way."""

import numpy as np

from ..._bandits.papers.graphical import Decision
from ..._checks import Point
from ..belief.search import Search
from ..claims.source_findings import is_located, listed
from ..sources.candidates import Candidate, Posterior
from ..sources.tracker import SourceTracker
from ..team.crew import Crew
from .frontiers import Frontiers

_SETTING_OUT = 15.0  # Hops that are charged to every trip, or the nearest patch would always win.
_LOYALTY = 1.5  # A new goal must be so many times better than the present one.
_WORTH_A_VISIT = 0.05  # Nats about a source that was found.
_LONG_STAY = 4.0  # Seconds in a patch, after which more readings there teach half as much.


class SourceSearch:
    """`exhausted` says that no patch was worth a visit at the last decision."""

    def __init__(self, search: Search, tracker: SourceTracker, crew: Crew,
                 frontiers: Frontiers) -> None:
        self._search, self._tracker, self._crew = search, tracker, crew
        self._frontiers = frontiers
        self.exhausted = False
        self._goal: Point | None = None
        self._information: tuple[object, list[np.ndarray]] = None, []

    def pin_down(self) -> Decision | None:
        """A sweep turns aside for a source that has shown, until that is located."""
        posterior, settings = self._tracker.posterior, self._search.settings
        if not (posterior and posterior.found) or is_located(listed(posterior), settings):
            return None
        return self._most_telling(posterior, posterior.found)[0]

    def decide(self) -> Decision | None:
        """None until something has been heard."""
        self.exhausted = False
        if (posterior := self._tracker.posterior) is None:
            return None
        decision, hops = self._most_telling(posterior, posterior.candidates)
        routes = decision.routes if decision else self._search.policy.routes()
        assert routes is not None
        decision = decision or self._frontiers.nearest(np.isfinite(hops), hops, routes)
        self.exhausted = decision is None
        return decision or Decision(self.resting_patch(hops), routes, 'source')

    def _most_telling(self, posterior: Posterior,
                      candidates: list[Candidate]) -> tuple[Decision | None, np.ndarray]:
        """With the hops to every patch that may be a goal."""
        search, gains = self._search, self._gains(posterior, candidates)
        routes = search.policy.routes(1 - gains / (gains.max() or 1.0))
        hops = np.where(search.policy.open_goals(routes.hops), routes.hops, np.inf)
        scores = gains / (_SETTING_OUT + hops)
        if self._crew:
            scores *= np.where(self._crew.apart(), 1, 0.1)
        if self._goal and (kept := search.patches.locate(self._goal)) is not None:
            scores[kept] *= _LOYALTY if hops[kept] else 1
        if not scores.any():
            return None, hops
        self._goal = search.patches.waypoint(goal := int(scores.argmax()))
        return Decision(goal, routes, 'source'), hops

    def _gains(self, posterior: Posterior, candidates: list[Candidate]) -> np.ndarray:
        search, (forecasts, places) = self._search, self._tracker.forecasts()
        if self._information[0] is not forecasts:
            self._information = forecasts, [each.information()[places] for each in forecasts]
        weights = search.belief.weights
        pulls = weights * search.belief.steps / (weights.sum() or 1)
        gains = np.zeros(len(places))
        for candidate, nats in zip(candidates, self._information[1], strict=False):
            nats = nats / (1 + (pulls * search.settings.sample_period / _LONG_STAY) ** 2)
            gains += nats * (nats * posterior.patience > self._least_worth(posterior, candidate))
        return gains

    def _least_worth(self, posterior: Posterior, candidate: Candidate) -> float:
        """A source that may not be there is looked for until it would hardly have been missed."""
        settings = self._search.settings
        if candidate is posterior.further:
            unlikely = (posterior.chance_on_the_floor(candidate) * posterior.patience
                        < (1 - settings.sureness) * candidate.prior_odds)
            return np.inf if unlikely else _WORTH_A_VISIT / 20
        if candidate.probability < settings.sureness:
            return _WORTH_A_VISIT / 10
        if candidate.where.radius <= (settings.source_radius or posterior.near_enough):
            return np.inf
        return _WORTH_A_VISIT / (10 if settings.source_radius else 1)

    @property
    def is_harmful(self) -> bool:
        """Whether a source has shown beside which the robot should not rest."""
        posterior = self._tracker.posterior
        return bool(posterior and posterior.found and posterior.harmful)

    def resting_patch(self, hops: np.ndarray) -> int:
        """The nearest that is in no mate's way, and where the reading is no more than usual."""
        if self.is_harmful:
            expected = self._tracker.expected(0.5)
            usual = np.median(expected[np.isfinite(hops)])
            # A robot that rests already is not sent on by a slight change of the forecast.
            hops = np.where(expected <= usual + abs(usual) * (hops == 0), hops, np.inf)
        if not self._crew.team.mates:
            return int(hops.argmin())
        return self._crew.parking(hops + 4 * len(hops) * ~self._crew.own_bays())
