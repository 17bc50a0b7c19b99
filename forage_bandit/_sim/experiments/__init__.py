"""Seeded Monte Carlo experiments, one for each claim of the two papers."""

from collections.abc import Callable

from . import flights, gaussian, worst_case
from .figure import Figure, Repeat

EXPERIMENTS: dict[str, Callable[[Repeat], Figure]] = {
    'blocks': gaussian.blocks, 'graphs': gaussian.graphs, 'flights': flights.flights,
    'exp3': worst_case.defeated_ucb, 'exp3p': worst_case.tail, 'exp3s': worst_case.switching,
    'lep': worst_case.approximation, 'lower_bound': worst_case.lower_bound,
}
