"""Srivastava, Reverdy and Leonard, section V: does a correlated prior give Levy flights?"""

from functools import partial

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import cdist
from scipy.special import exprel

from ..._bandits.beliefs.given import covariance_root
from ..._bandits.policy import make_policy
from ..bandit import simulate
from .figure import Figure, Panel, Repeat, survival

_PLACES = np.argwhere(np.ones((20, 20)))
_LENGTH = 4.0
_NOISE = 0.5
_STEPS = 10_000
_EARLY = 10


def _trial(prior: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Residence times and flight lengths of Block UCL, on a field drawn from the prior."""
    distances = cdist(_PLACES, _PLACES)
    covariance = np.exp(-distances / _LENGTH)
    means = covariance_root(covariance) @ np.random.default_rng(seed).standard_normal(len(_PLACES))
    policy = make_policy('block_ucl', len(means), noise_std=_NOISE, seed=[seed, 1], prior=prior,
                         prior_covariance=covariance if prior == 'correlated' else None,
                         prior_std=1.0 if prior == 'independent' else None)
    arms = simulate(policy, means, _STEPS, noise_std=_NOISE, seed=[seed, 2]).arms
    arrivals = np.flatnonzero(np.diff(arms, prepend=-1))
    return np.diff(arrivals), distances[arms[arrivals[:-1]], arms[arrivals[1:]]]


def _exponential_fit(values: np.ndarray) -> tuple[float, np.ndarray]:
    """The likeliest rate of an exponential cut to the values' range, and its log densities."""
    span = np.ptp(values)
    scaled = (values - values.min()) / span

    def log_densities(rate: float) -> np.ndarray:
        return -rate * scaled - np.log(exprel(-rate) * span)

    rate = minimize_scalar(lambda rate: -log_densities(rate).sum(), bounds=(-100, 1e5),
                           method='bounded').x
    return rate / span, log_densities(rate)


def compare_tails(values: np.ndarray) -> tuple[float, float]:
    """Above the median: the power law's exponent, and Vuong's z, which is positive if that law is
    likelier than an exponential. Both laws are cut to the values' range, as the arena is."""
    tail = values[values > np.median(values)].astype(float)
    rate, of_logs = _exponential_fit(np.log(tail))  # a power law is exponential in the logs
    ratios = of_logs - np.log(tail) - _exponential_fit(tail)[1]
    return rate + 1, float(ratios.mean() / ratios.std() * len(ratios) ** 0.5)


def flights(repeat: Repeat) -> Figure:
    stays = []
    hops = []
    findings = []
    for prior in ('correlated', 'independent'):
        times, lengths = zip(*repeat(f'{prior} prior', partial(_trial, prior), 60), strict=True)
        stays.append(survival(prior, np.concatenate(times)))
        hops.append(survival(prior, np.concatenate(lengths)))
        findings.append(f'{prior}: {np.mean([len(each) for each in lengths]):.0f} flights a run, '
                        f'of mean length {np.concatenate(lengths).mean():.1f}; the first {_EARLY}, '
                        f'{np.mean([each[:_EARLY].mean() for each in lengths]):.1f}')
        for what, values in (('residence times', times), ('flight lengths', lengths)):
            exponent, z = compare_tails(np.concatenate(values))
            likelier = 'neither' if abs(z) < 2 else 'the power law' if z > 0 else 'the exponential'
            findings.append(f'{prior}, {what}: {likelier} is likelier (z = {z:.0f}, exponent '
                            f'{exponent:.1f})')
    share = 'share at least as long'
    return Figure([Panel('Residence times', 'pulls', share, stays, 'log', 'log'),
                   Panel('Flight lengths', 'patches', share, hops, 'log', 'log')], findings)
