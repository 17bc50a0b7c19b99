"""The arms of a bandit, and shortest paths between them."""

import numbers
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from .._checks import InputError, number, whole
from .beliefs.footprints import REACH, Footprints, rings_along
from .beliefs.kernel import GraphKernel

_DETOUR_TOLL = 0.3  # The share of a hop that is driven extra to read floor of more interest.
_DETOUR = 6  # Hops that a route may add to go round an arm that is avoided.
MAX_ARMS = 1_000_000

# It gives the hops that are lost by turning toward each of some arms, before setting out.
Turning = Callable[[np.ndarray], np.ndarray]


class Layout(NamedTuple):
    """Arms that are places on a floor. A hop is then a length: the side of a patch."""

    ways: sparse.csr_matrix  # The hops of each link, and of each open diagonal.
    footprints: Footprints  # A peak reaches the near arms that a straight line joins to it.
    driving: sparse.csr_matrix  # As `ways`, with the time that a narrow gap is likely to cost.


class Arms:
    """Names and links of the arms. `links` holds edge lengths; None means all arms are adjacent."""

    def __init__(self, names: Sequence[Hashable], links: sparse.csr_matrix | None = None) -> None:
        self.names = names
        self.links = links
        self.count = len(names)
        self.layout: Layout | None = None
        self.positions: np.ndarray | None = None
        self._graph: Any = None  # The graph as the user gave it.
        self._hops = -1, np.zeros(0)

    @classmethod
    def of(cls, graph_or_count: Any) -> 'Arms':
        if isinstance(graph_or_count, numbers.Real):
            return cls(range(whole('the number of arms', graph_or_count, 1, MAX_ARMS)))
        import networkx as nx  # It is imported only here, since the node can do without its 12 MB.
        graph = graph_or_count
        if not isinstance(graph, nx.Graph):
            raise InputError(f'arms must be a networkx graph or a number, not {graph!r}')
        whole('the number of arms', len(graph), 1, MAX_ARMS)
        indices = {name: index for index, name in enumerate(graph)}
        lengths = {(indices[a], indices[b]): number(f'the length of edge {a!r}-{b!r}', length, 0)
                   for a, b, length in graph.edges(data='length', default=1.0) if a != b}
        arms = cls.joined(list(graph), np.array(list(lengths), np.int32).reshape(-1, 2),
                          np.array(list(lengths.values())), graph.is_directed())
        arms._graph = graph
        return arms

    @classmethod
    def joined(cls, names: Sequence[Hashable], edges: np.ndarray, lengths: np.ndarray,
               directed: bool = False) -> 'Arms':
        # A stored zero would read as no edge.
        links = sparse.csr_matrix((np.maximum(lengths, 1e-12), edges.T), (len(names),) * 2, float)
        if not directed:
            links = (links + links.T).tocsr()
        parts, part = csgraph.connected_components(links, connection='strong')
        if parts > 1:
            kind = 'not strongly connected' if directed else 'disconnected'
            raise InputError(f'the graph is {kind}: it has {parts} parts, and no round trip joins '
                             f'{names[0]!r} and {names[int(np.argmax(part != part[0]))]!r}')
        return cls(names, links)

    @cached_property
    def indices(self) -> dict[Hashable, int]:
        return {name: index for index, name in enumerate(self.names)}

    def index(self, name: Any, role: str = 'arm') -> int:
        try:
            return self.indices[name]
        except (KeyError, TypeError):
            raise InputError(f'unknown {role} {name!r}') from None

    def graph(self) -> Any:
        """As `make_policy` takes them: a networkx graph, or their number."""
        if self._graph is not None or self.links is None:
            return self.count if self._graph is None else self._graph
        import networkx as nx
        graph = nx.Graph()
        edges = self.links.tocoo()
        graph.add_nodes_from(range(self.count) if self.positions is None else (
            (arm, {'pos': (x, y)}) for arm, (x, y) in enumerate(self.positions.tolist())))
        graph.add_weighted_edges_from(zip(edges.row.tolist(), edges.col.tolist(),
                                          edges.data.tolist(), strict=True), weight='length')
        return graph

    def neighbours(self, arm: int) -> np.ndarray:
        assert self.links is not None
        return self.links.indices[self.links.indptr[arm]:self.links.indptr[arm + 1]]

    @cached_property
    def kernel(self) -> GraphKernel:
        """Kept, since a belief is derived again more often than its graph changes."""
        return GraphKernel(self.links)

    @cached_property
    def footprints(self) -> Footprints:
        return self.layout.footprints if self.layout else Footprints(rings_along(self.links, REACH))

    @cached_property
    def ways(self) -> sparse.csr_matrix:
        """The hops of every way between two arms, in both directions."""
        assert self.links is not None
        return self.layout.ways if self.layout else (self.links + self.links.T).sign()

    @cached_property
    def steps(self) -> np.ndarray:
        """The two ends of each of those."""
        return np.array(self.ways.nonzero(), np.int64)

    def hops_from(self, arm: int) -> np.ndarray:
        """The last answer is kept, since the best arm is asked for again and again."""
        if arm != self._hops[0]:
            self._hops = arm, Routes(self, arm).hops
        return self._hops[1]

    @cached_property
    def span(self) -> int:
        """The hops between two far ends of the graph: its diameter or a little less."""
        if self.links is None:
            return 1
        far = csgraph.dijkstra(self.links, indices=0, unweighted=True).argmax()
        return max(1, int(csgraph.dijkstra(self.links, indices=far, unweighted=True).max()))


class Routes:
    """Shortest paths from one arm, round the `blocked` ones and if it can the `avoided`.

    Of equally short paths it takes that with the least `toll` (0 to 1 for each arm entered), or
    without tolls the least length. On a floor the toll lengthens a hop a little. `hops` is infinite
    where no path leads. With `turning`, the hops are those of a robot's time and not of distance.
    """

    def __init__(self, arms: Arms, source: int, blocked: np.ndarray | None = None,
                 toll: np.ndarray | None = None, avoided: np.ndarray | None = None,
                 turning: Turning | None = None) -> None:
        self._source = source
        links = arms.links
        blocked = np.zeros(arms.count, bool) if blocked is None else blocked
        if links is None:
            self.hops = np.where(blocked, np.inf, 1.0)
            self.hops[source] = 0
            self._previous = np.full(arms.count, source)
            return
        avoided = np.zeros(arms.count, bool) if avoided is None else avoided
        if arms.layout:
            links = _open_ways(links, arms.layout.driving if turning else arms.layout.ways,
                               blocked | avoided)
            costs = links.data * (1 if toll is None
                                  else (1 + _DETOUR_TOLL * toll)[links.indices])
            if turning:
                first = slice(*links.indptr[source:source + 2])
                costs[first] += turning(links.indices[first])
        else:
            extra = (links.data / links.data.max(initial=1e-12) if toll is None
                     else toll[links.indices])
            costs = 1 + extra / (2 * arms.count)  # A whole path's extras stay below one hop.
        if avoided.any():
            costs[avoided[links.indices]] += _DETOUR
        if blocked.any():
            costs[blocked[links.indices]] = np.inf
        distances, self._previous = csgraph.dijkstra(
            sparse.csr_matrix((costs, links.indices, links.indptr), links.shape),
            indices=source, return_predecessors=True)
        self.hops = distances if arms.layout else np.floor(distances)

    def path(self, goal: int) -> list[int]:
        """The arms to step on, ending with the goal; none if it is the source."""
        assert np.isfinite(self.hops[goal])
        path = []
        while goal != self._source:
            path.append(goal)
            goal = int(self._previous[goal])
        return path[::-1]


def _open_ways(links: sparse.csr_matrix, ways: sparse.csr_matrix,
               closed: np.ndarray) -> sparse.csr_matrix:
    """Without the diagonals that cut the corner of a closed arm."""
    if not closed.any():
        return ways
    beside = links[np.flatnonzero(closed)]
    return (ways - ways.multiply((beside.T @ beside > 0) > (links > 0))).tocsr()
