"""The peak of a prior that the user has given, which is worth reading first."""

import numpy as np

from ...._bandits.papers.graphical import Decision
from ...belief.search import Search
from ...team.crew import Crew


class ExpectedPeak:
    def __init__(self, search: Search, crew: Crew) -> None:
        self._search = search
        self._crew = crew

    def decide(self) -> Decision | None:
        patch = self._search.expected_best()
        if patch is None or not self._crew.nearest_to(patch):
            return None
        routes = self._search.policy.routes()
        return Decision(patch, routes, 'prior') if np.isfinite(routes.hops[patch]) else None
