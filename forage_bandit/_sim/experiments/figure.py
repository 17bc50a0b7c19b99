"""What an experiment gives: curves to draw, and findings in words."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np


class Repeat(Protocol):
    def __call__(self, label: str, trial: Callable[[int], Any], runs: int) -> list[Any]:
        """The results of `trial(seed)`, for about `runs` seeds."""


@dataclass(frozen=True)
class Curve:
    """`band` is half a 95% confidence interval. A curve with none is a bound."""

    label: str
    x: np.ndarray
    y: np.ndarray
    band: np.ndarray | None = None


@dataclass(frozen=True)
class Panel:
    title: str
    x_label: str
    y_label: str
    curves: list[Curve]
    x_scale: str = 'linear'
    y_scale: str = 'linear'


@dataclass(frozen=True)
class Figure:
    panels: list[Panel]
    findings: list[str]


def measured(label: str, x: Any, runs: Any) -> Curve:
    """The mean of several runs, each with one value for every x."""
    values = np.array(runs, float)
    return Curve(label, np.array(x), values.mean(axis=0),
                 1.96 * values.std(axis=0, ddof=1) / len(values) ** 0.5)


def bound(label: str, x: Any, function: Callable[[Any], float]) -> Curve:
    return Curve(label, np.array(x), np.array([function(each) for each in x]))


def survival(label: str, values: Any) -> Curve:
    """The share of the values that are at least x."""
    ordered = np.sort(values)
    x = np.unique(ordered)
    share = 1 - np.searchsorted(ordered, x) / len(ordered)
    return Curve(label, x, share, 1.96 * np.sqrt(share * (1 - share) / len(ordered)))


def finding(what: str, curve: Curve, limit: Curve | None = None) -> str:
    assert curve.band is not None
    return (f'{curve.label}: {what} {curve.y[-1]:,.0f} ± {curve.band[-1]:,.0f}'
            + (f', bound {limit.y[-1]:,.0f}' if limit else ''))
