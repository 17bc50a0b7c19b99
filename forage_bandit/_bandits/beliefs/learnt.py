"""The smooth part of the default belief: a Gaussian on the graph that learns the field's scale."""

from dataclasses import dataclass, replace

import numpy as np

from ..arms import Arms
from .base import Belief
from .fitting import Shape, fit_shape
from .gaussian import GaussianPosterior
from .history import History
from .kernel import Factors
from .noise import FINEST_NOISE, SPIKE, SPIKE_SHARE
from .sums import CHANGE_WINDOWS, ArmSums

_REFIT_GROWTH = 1.2  # The steps grow by this factor between two fits, so that fitting stays cheap.
_MISFIT = 1.2  # The best arm's interval is wider by this, since that arm is chosen for its luck.
# Each arm varies alone by this share of the amplitude, so matrices stay well posed.
_LEAST_ROUGHNESS = 0.01
_MOST_UPDATES = 40  # If more arms have changed, it is cheaper to condition afresh.


@dataclass(frozen=True, eq=False)
class FieldPrior:
    """A Gaussian prior. `level` and `noise` are rewards; the others are in units of the noise."""

    level: float
    noise: float
    amplitude: float  # The standard deviation of the smooth part.
    roughness: float  # The standard deviation of each arm's own part.
    factors: Factors

    @property
    def nugget(self) -> float:
        """Each arm's own variance, in units of the smooth part's."""
        return max(self.roughness / self.amplitude, _LEAST_ROUGHNESS) ** 2


class Conditioned:
    """A prior's posterior, which catches up with the sums when it is asked."""

    def __init__(self, belief: 'LearntBelief', prior: FieldPrior) -> None:
        self._kernel = belief.kernel
        self._sums = belief.sums
        self._prior = prior
        self._base = belief.prior_mean + (prior.level + (belief.sums.offset or 0.0))
        self._unit = prior.amplitude * prior.noise
        self._posterior: GaussianPosterior | None = None
        self._weights, self._totals = np.zeros((2, self._kernel.count))

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        self._catch_up()
        return self._moments

    def sample(self, arms: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
        values = self._catch_up().deviations(arms, draws, rng)
        values *= self._unit
        values += self._moments[0][arms, None]
        return values

    def _catch_up(self) -> GaussianPosterior:
        sums = self._sums
        prior = self._prior
        changed = (sums.weights != self._weights).nonzero()[0]
        if self._posterior is None or len(changed) > _MOST_UPDATES:
            self._posterior = None  # This frees its memory before its successor is built.
            self._posterior = GaussianPosterior(
                self._kernel, prior.factors, np.full(self._kernel.count, prior.nugget),
                np.where(sums.weights > 0, sums.means() - prior.level, 0) / self._unit,
                sums.weights * prior.amplitude ** 2)
        elif not len(changed):
            return self._posterior
        else:
            for arm in changed.tolist():
                weight = sums.weights.item(arm) - self._weights.item(arm)
                mean = (sums.totals.item(arm) - self._totals.item(arm)) / weight
                self._posterior.update(arm, (mean - prior.level) / self._unit,
                                       weight * prior.amplitude ** 2)
        self._weights[changed] = sums.weights[changed]
        self._totals[changed] = sums.totals[changed]
        means, deviations = self._posterior.moments()
        self._moments = self._base + self._unit * means, self._unit * deviations
        return self._posterior


class LearntBelief(Belief):
    """Its `prior` is fitted by marginal likelihood, and is None until something was read.

    `prior_mean` is added to the fitted mean. `prior_std` and `length_scale` replace their fits.
    `pace` is the pulls in the time of one hop.
    """

    misfit = _MISFIT

    def __init__(self, arms: Arms, noise_std: float | None, prior_mean: np.ndarray,
                 prior_std: float | None, length_scale: float | None,
                 half_life: float | None, pace: float) -> None:
        self.kernel = arms.kernel
        self.arms = arms
        self._pace = pace
        self.sums = ArmSums(self.kernel.count, noise_std, changing=half_life is not None)
        self.weights = self.sums.weights
        self.noise = self.sums.noise
        self.prior_mean = prior_mean
        self.prior_std = prior_std
        self.half_life = half_life
        self.prior: FieldPrior | None = None
        self.steps = self._fitted_at = self._faded_at = 0
        self._length_scale = length_scale
        self._shape = Shape()
        self._level = 0.0
        self._conditioned: Conditioned | None = None
        self._range = 0.0, 0.0  # The lowest and the highest mean of any arm at the last fit.

    def update(self, arm: int, reward: float, weight: float, pulls: int = 1) -> None:
        sums = self.sums
        reward = reward - self.prior_mean.item(arm)
        self.steps += pulls
        unexpected = not sums.pulls[arm] and self._out_of_range(reward, weight)
        sums.add(arm, reward, weight)
        settled = self.doubted == arm
        if 0 < sums.falling <= CHANGE_WINDOWS[0][0] < sums.pulls[arm]:
            # The policy stays long enough to tell whether the peak has gone.
            self.doubted = arm
            settled = False
        elif unexpected or (arm in sums.waiting and sums.pulls[arm] == 1):
            self.doubted = arm
        elif settled:
            self.doubted = None
        if settled or unexpected or self._needs_refit(arm):
            self._refresh(refit=True)
        elif self.half_life and self.steps - self._faded_at >= self.half_life / 8:
            self._refresh(refit=False)

    def absorb(self, arm: int, reward: float, weight: float, pulls: float) -> None:
        sums = self.sums
        reward = reward - self.prior_mean.item(arm)
        self.steps += max(1, round(pulls))
        unexpected = not sums.pulls[arm] and self._out_of_range(reward, weight)
        sums.absorb(arm, reward, weight)
        if unexpected or self._needs_refit(arm):
            self._refresh(refit=True)

    def derive(self, history: History) -> None:
        self.sums.derive(replace(history, rewards=history.rewards - self.prior_mean[history.arms]),
                         0.5 ** (history.ages / (self.half_life or np.inf)))
        self.steps = self._faded_at = round(history.pulls.sum())
        self._refresh(refit=True)

    def _out_of_range(self, reward: float, weight: float) -> bool:
        if self.prior is None:
            return True
        low, high = self._range
        value = reward - (self.sums.offset or 0.0)
        margin = max(high - low, SPIKE * self.prior.noise / weight ** 0.5)
        return not low - margin <= value <= high + margin

    def _needs_refit(self, arm: int) -> bool:
        return (self.sums.revised or self._outgrows_fit(arm)
                or self.steps >= _REFIT_GROWTH * self._fitted_at + 4)

    def _outgrows_fit(self, arm: int) -> bool:
        """Whether there is no fit, or this arm lies so far from it as to lose precision."""
        weight = self.weights.item(arm)
        prior = self.prior
        if prior is None or not weight:
            return weight > 0
        return (abs(self.sums.totals.item(arm) / weight - prior.level)
                > prior.noise / FINEST_NOISE ** 2)

    def _refresh(self, refit: bool) -> None:
        sums = self.sums
        if self.half_life:
            sums.fade(max(0.5 ** ((self.steps - self._faded_at) / self.half_life), 1e-3))
        self._faded_at = self.steps
        sums.revised = False
        self._conditioned = None
        read = self.weights > 0
        means = sums.means()
        if not read.any():
            self.prior = None
            return
        low = float(means[read].min())
        high = float(means[read].max())
        self._range = low, high
        sums.tolerance = SPIKE_SHARE * (high - low)
        noise = max(self.noise.long_run(), FINEST_NOISE * (high - low)) or 1.0
        # No noise is finer than the rounding of the means.
        noise = max(noise, 1e-300, 1e-15 * max(-low, high))
        if refit:
            self._fitted_at = self.steps
            self._shape, level = fit_shape(self.kernel, means / noise, self.weights, self._shape,
                                           self._length_scale)
            self._level = level * noise
        shape = self._shape
        length = self._length_scale or shape.length
        amplitude = shape.amplitude * (1 - shape.roughness) ** 0.5
        self.prior = FieldPrior(
            self._level, noise,
            float(np.clip(self.prior_std / noise, 1e-6, 1e6)) if self.prior_std else amplitude,
            shape.amplitude * shape.roughness ** 0.5, self.kernel.factors(length))

    def _smooth(self) -> Conditioned:
        assert self.prior is not None
        self._conditioned = self._conditioned or Conditioned(self, self.prior)
        return self._conditioned

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        if self.prior is None:
            return self.prior_mean, np.full(self.kernel.count, np.inf)
        return self._smooth().moments()

    def sample(self, arms: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
        return self._smooth().sample(arms, draws, rng)

    def own_means(self) -> np.ndarray:
        return self.sums.means() + (self.sums.offset or 0.0) + self.prior_mean

    def pulls_at(self, arm: int) -> float:
        return float(self.sums.pulls[arm])

    def readings_per_hop(self) -> float:
        return max(1.0, float(self._pace * self.weights.sum() / max(self.sums.pulls.sum(), 1)))

    def has_varied(self) -> bool:
        low, high = self._range
        return high - low > 1e-12 * abs(self.sums.offset or 0.0) or self.noise.std > 0

    def noise_ratio(self, arms: np.ndarray) -> float:
        return self.sums.noise_ratio(arms)

    def known_share(self) -> np.ndarray:
        """The share of each arm's prior variance that is its own, or that readings bear on."""
        if self.prior is None:
            return np.ones(self.kernel.count)
        prior = self.prior
        variances = (self.moments()[1] / (prior.amplitude * prior.noise)) ** 2
        return 1 - variances / max(1 + prior.nugget, variances.max()) / (1 + prior.nugget)
