"""The marginal likelihood of a leak in each cell of the air, with its strength integrated out.

The levels are those of the transport, plus a misfit that neighbouring probes share, plus the
scatter of the whiffs, which a longer stay averages out. The size of both is unknown, which makes
this a Student-t process.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from ..physics import squared_metres
from .concentrations import Concentrations

# The correlation length of the misfit, in metres. Its usual standard deviation is 1.
_SHARED_OVER = 3.0
# Standard deviations of a level: the misfit of one probe alone, and the scatter of one second.
_LOCAL = 0.5
_WHIFFY = 1.5
_DEGREES = 12.0  # The degrees of freedom of the prior on the scale of those errors.
# A plume may miss the sensor, so a level that is lower than foretold counts less than a higher one.
_SILENCE = 0.5
# An error of the flow shifts a whole plume, which no local misfit describes. So the evidence is
# raised to this power, with which the radius holds the leak as often as it says.
_TEMPERING = 0.6
# The prior mean and standard deviation of the log of the strength, in units of the detection limit.
_STRENGTH = np.log(50.0)
_SPREAD = 2.0
# The number of likeliest leaks that are refined, and their further Gauss-Newton steps.
_REFINED = 400
_MORE_STEPS = 2
# Clean air fits any leak that is far enough away, so it says little of the misfit's size. A probe
# without gas counts as this share of a degree of freedom.
_CLEAN_DEGREE = 0.2
# The usual seconds between two glitches of a sensor, and how many times as often a plume whiffs.
_GLITCH_TIME = 1000.0
_IN_A_PLUME = 100.0


class LeakFits(NamedTuple):
    """The log marginal likelihood of each leak, and its log strength with the standard error."""

    evidence: np.ndarray
    strengths: np.ndarray
    errors: np.ndarray
    misfits: np.ndarray  # As multiples of the usual one.
    support: np.ndarray  # The log Bayes factor of the leak against none.


class LeakLikelihood:
    def __init__(self, seen: Concentrations) -> None:
        self.seen = seen
        covariance = self._shared(seen.points) + np.diag(_LOCAL ** 2 + _WHIFFY ** 2 / seen.seconds)
        self._whitening = linalg.solve_triangular(
            linalg.cholesky(covariance), np.eye(len(covariance))).astype('f4')
        self._degrees = _DEGREES + float(np.minimum(2 * seen.levels + _CLEAN_DEGREE, 1).sum())

    def _shared(self, places: np.ndarray) -> np.ndarray:
        return np.exp(-np.sqrt(squared_metres(places, self.seen.points)) / _SHARED_OVER)

    def fit(self, responses: np.ndarray) -> LeakFits:
        """Fit each leak's strength by Gauss-Newton steps.

        `responses[leak, probe]` is the gas that a leak of unit strength gives.
        """
        gas = np.expm1(self.seen.levels) + np.float32(0.01)
        strengths = np.log(gas @ gas / (responses @ gas + 1e-9)).clip(_STRENGTH - _SPREAD,
                                                                      _STRENGTH + 2 * _SPREAD)
        best, strengths = self._step(responses, strengths)
        # Only the likelier leaks are worth more steps.
        kept = np.argsort(-best[0])[:_REFINED]
        strengths = strengths[kept]
        for _ in range(_MORE_STEPS):
            new, strengths = self._step(responses[kept], strengths)
            best[:, kept] = np.where(new[0] > best[0, kept], new, best[:, kept])
        evidence, strengths, errors, misfits = best
        return LeakFits(evidence, strengths, errors, misfits, self._support(
            evidence, responses * np.exp(strengths).astype('f4')[:, None]))

    def _support(self, evidence: np.ndarray, foretold: np.ndarray) -> np.ndarray:
        """The log Bayes factor of each leak against a sensor that only drifts and glitches.

        A drift can give any levels, so those may speak against a leak but never for it. Whiffs are
        a Poisson process: glitches come alike everywhere, and a leak adds to them in its plume.
        The rate is unknown, with an exponential prior, and is integrated out.
        """
        seen = self.seen
        clean = self._evidence(_DEGREES + ((seen.levels @ self._whitening) ** 2).sum())
        # Gas that is well under the detection limit gives hardly any whiffs.
        rates = 1 + _IN_A_PLUME * (1 - 1 / (1 + foretold ** 2))
        exposures = (_GLITCH_TIME + rates @ seen.stays) / (_GLITCH_TIME + seen.stays.sum())
        # One whiff is left out, since it would fit some leak wherever it came.
        whiffs = seen.whiffs * (1 - 1 / max(seen.whiffs.sum(), 1))
        return (np.minimum(evidence - clean, 0) + np.log(rates) @ whiffs.astype('f4')
                - (1 + whiffs.sum()) * np.log(exposures))

    def _step(self, responses: np.ndarray, strengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One Gauss-Newton step. Return the rows of the fit at these strengths, and better ones.

        The marginal likelihood is by Laplace's approximation.
        """
        foretold = responses * np.exp(strengths).astype('f4')[:, None]
        residuals = self.seen.levels - np.log1p(foretold)
        weights = 1 / (1 - np.float32(_SILENCE) * np.minimum(residuals, 0))
        roots = np.sqrt(weights)
        residuals = (residuals * roots) @ self._whitening
        slopes = (foretold / (1 + foretold) * (1 + weights) * roots) @ self._whitening / 2
        squares = _DEGREES + np.einsum('ij,ij->i', residuals, residuals)
        precisions = _TEMPERING * self._degrees / squares
        gaps = (strengths - _STRENGTH) / _SPREAD
        curvatures = precisions * np.einsum('ij,ij->i', slopes, slopes) + _SPREAD ** -2
        evidence = self._evidence(squares) - (gaps ** 2 + np.log(curvatures * _SPREAD ** 2)) / 2
        pull = precisions * np.einsum('ij,ij->i', residuals, slopes) - gaps / _SPREAD
        misfits = np.sqrt(squares / self._degrees)
        return (np.array([evidence, strengths, curvatures ** -0.5, misfits]),
                strengths + (pull / curvatures).clip(-2, 2))

    def _evidence(self, squares: np.ndarray) -> np.ndarray:
        return -_TEMPERING * self._degrees / 2 * np.log(squares)

    def kriging(self, places: np.ndarray, seconds: float) -> tuple[np.ndarray, np.ndarray]:
        """The weights that carry the residuals to some places, and the variance of a stay there."""
        shared = self._shared(places).astype('f4') @ self._whitening
        return shared @ self._whitening.T, (1 + _LOCAL ** 2 + _WHIFFY ** 2 / seconds
                                            - (shared ** 2).sum(axis=1))
