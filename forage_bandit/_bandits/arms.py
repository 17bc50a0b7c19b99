"""The arms of a bandit, and fewest-hops paths between them."""

import numbers
from collections.abc import Hashable
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from .._checks import InputError, number, whole

MAX_ARMS = 1_000_000


class Arms:
    """Names and links of the arms. `links` holds edge lengths; None means all arms are adjacent."""

    def __init__(self, graph_or_count: Any) -> None:
        self.links: sparse.csr_matrix | None = None
        self.names: list[Hashable]
        if isinstance(graph_or_count, nx.Graph):
            self.names = list(graph_or_count)
        elif isinstance(graph_or_count, numbers.Real):
            self.names = list(range(whole('the number of arms', graph_or_count, 1, MAX_ARMS)))
        else:
            raise InputError(f'arms must be a networkx graph or a number, not {graph_or_count!r}')
        self.count = whole('the number of arms', len(self.names), 1, MAX_ARMS)
        self.indices = {name: index for index, name in enumerate(self.names)}
        if isinstance(graph_or_count, nx.Graph):
            self.links = self._links_of(graph_or_count)

    def _links_of(self, graph: nx.Graph) -> sparse.csr_matrix:
        lengths = {}
        for a, b, length in graph.edges(data='length', default=1.0):
            if a != b:
                pair = self.indices[a], self.indices[b]
                # A stored zero would read as no edge.
                lengths[pair] = max(number(f'the length of edge {a!r}-{b!r}', length, 0), 1e-12)
        ends = np.array(list(lengths), np.int32).reshape(-1, 2).T
        links = sparse.csr_matrix((list(lengths.values()), ends), (self.count,) * 2, float)
        if not graph.is_directed():
            links = (links + links.T).tocsr()
        parts, part = csgraph.connected_components(links, connection='strong')
        if parts > 1:
            kind = 'not strongly connected' if graph.is_directed() else 'disconnected'
            raise InputError(f'the graph is {kind}: it has {parts} parts, and no round trip joins '
                             f'{self.names[0]!r} and {self.names[np.argmax(part != part[0])]!r}')
        return links

    def index(self, name: Any, role: str = 'arm') -> int:
        try:
            return self.indices[name]
        except (KeyError, TypeError):
            raise InputError(f'unknown {role} {name!r}') from None

    @cached_property
    def span(self) -> int:
        """The hops between two far ends of the graph: its diameter or a little less."""
        if self.links is None:
            return 1
        far = csgraph.dijkstra(self.links, indices=0, unweighted=True).argmax()
        return max(1, int(csgraph.dijkstra(self.links, indices=far, unweighted=True).max()))


class Routes:
    """Fewest-hops paths from one arm, round the `blocked` ones.

    Of equally short paths it takes that with the least `toll` (0 to 1 for each arm entered), or
    without tolls the least length. `hops` is infinite where no path leads.
    """

    def __init__(self, arms: Arms, source: int, blocked: np.ndarray | None = None,
                 toll: np.ndarray | None = None) -> None:
        self._source = source
        links = arms.links
        blocked = np.zeros(arms.count, bool) if blocked is None else blocked
        if links is None:
            self.hops = np.where(blocked, np.inf, 1.0)
            self.hops[source] = 0
            self._previous = np.full(arms.count, source)
            return
        extra = links.data / links.data.max(initial=1e-12) if toll is None else toll[links.indices]
        costs = 1 + extra / (2 * arms.count)  # a whole path's extras stay below one hop
        costs[blocked[links.indices]] = np.inf
        distances, self._previous = csgraph.dijkstra(
            sparse.csr_matrix((costs, links.indices, links.indptr), links.shape),
            indices=source, return_predecessors=True)
        self.hops = np.floor(distances)

    def path(self, goal: int) -> list[int]:
        """The arms to step on, ending with the goal; none if it is the source."""
        assert np.isfinite(self.hops[goal])
        path = []
        while goal != self._source:
            path.append(goal)
            goal = int(self._previous[goal])
        return path[::-1]
