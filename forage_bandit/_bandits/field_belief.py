"""The default belief: a joint Gaussian on the graph that learns the field's scale as it goes."""

import numpy as np
from scipy import sparse

from .beliefs import Belief
from .chooser import Memory
from .fitting import Shape, fit_shape
from .kernel import GraphKernel
from .posterior import Posterior
from .readings import Readings
from .schedule import credible_width

_REFIT_GROWTH = 1.2  # of the steps between fits
_SURPRISE = 5.0  # standard deviations of a prediction
_OPTIMISM = 1.25  # the limit of an unexplored arm, in heights of the best peak so far
_FAINTEST = 4.0  # noises: the least height that is looked for
_LEAST_ROUGH = 0.06  # of the amplitude
_PEAK_ROUGH = 0.033  # of a peak's height, since peaks are sharper than the plain
_NEW_HEIGHT = 1.3  # a peak so much higher than the last brings a new fit
_SURVEY_AFTER = 12  # steps an arm, after which a peak one arm wide is credible anywhere
_FINEST_NOISE = 1e-3  # of the readings' range


class FieldBelief(Belief):
    """Fitted by marginal likelihood, then widened for peaks that a Gaussian would think too rare.

    `prior_mean` is added to the fitted mean. `prior_std` and `length_scale` replace their fits.
    """

    def __init__(self, links: sparse.csr_matrix, noise_std: float | None, prior_mean: np.ndarray,
                 prior_std: float | None, length_scale: float | None,
                 half_life: float | None, exponent: float) -> None:
        self._kernel = GraphKernel(links)
        self._readings = Readings(self._kernel.count, noise_std, changing=half_life is not None)
        self.weights, self.noise = self._readings.weights, self._readings.noise
        self._prior_mean, self._prior_std = prior_mean, prior_std
        self._length_scale, self.half_life, self._exponent = length_scale, half_life, exponent
        self._shape = Shape()
        self._factors: dict[float, tuple[np.ndarray, np.ndarray, np.ndarray]] = {}
        self._posterior: Posterior | None = None
        self._pending: dict[int, list[float]] = {}
        self._moments: tuple[np.ndarray, np.ndarray] | None = None
        self._steps = self._fitted_at = self._faded_at = 0
        self._stale = True
        self._height = 0.0
        self._level, self._amplitude, self._noise_std = 0.0, 1.0, 1.0

    def update(self, arm: int, reward: float, weight: float, pulls: int = 1) -> None:
        self._steps += pulls
        readings = self._readings
        unexpected = not readings.pulls[arm] and self._surprising(arm, reward, weight)
        for each, value, each_weight in readings.add(arm, reward - self._prior_mean[arm], weight):
            pending = self._pending.setdefault(each, [0.0, 0.0])
            pending[0] += each_weight
            pending[1] += each_weight * value
        if unexpected or (arm in readings.waiting and readings.pulls[arm] == 1):
            self.doubted = arm
        elif self.doubted == arm:
            self.doubted, self._stale = None, True
        self._moments = None
        if total_weight := self.weights.item(arm):
            height = (readings.totals.item(arm) / total_weight - self._level
                      - 2 * self._noise_std / total_weight ** 0.5)
            self._stale |= height > _NEW_HEIGHT * max(self._height, self._noise_std)

    def _surprising(self, arm: int, reward: float, weight: float) -> bool:
        if not self.weights.any():
            return True
        means, deviations = self.moments()
        usual = _SURPRISE * np.hypot(deviations[arm], self._noise_std / weight ** 0.5)
        return bool(abs(reward - means[arm]) > max(usual, 2 * self._amplitude))

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        if not self.weights.any():
            return self._prior_mean, np.full(self._kernel.count, np.inf)
        if self._moments is None:
            means, deviations = self._current().moments()
            base = self._prior_mean + (self._level + (self._readings.offset or 0.0))
            self._moments = base + self._amplitude * means, self._amplitude * deviations
        return self._moments

    def _current(self) -> Posterior:
        refit = self._stale or self._steps >= _REFIT_GROWTH * self._fitted_at + 4
        fade = self.half_life and self._steps - self._faded_at >= self.half_life / 8
        if self._posterior is None or refit or fade or self._readings.revised:
            self._posterior = None  # frees it before its successor is built
            self._posterior = self._rebuild(refit or self._readings.revised)
        else:
            for arm, (weight, total) in self._pending.items():
                self._posterior.update(arm, (total / weight - self._level) / self._amplitude,
                                       weight * (self._amplitude / self._noise_std) ** 2)
        self._pending.clear()
        return self._posterior

    def _rebuild(self, refit: bool) -> Posterior:
        readings = self._readings
        if self.half_life:
            readings.fade(max(0.5 ** ((self._steps - self._faded_at) / self.half_life), 1e-3))
        read = self.weights > 0
        self._faded_at, self._stale, readings.revised = self._steps, False, False
        values = np.divide(readings.totals, self.weights, out=np.zeros(len(read)), where=read)
        span = float(np.ptp(values[read]))
        self._noise_std = noise = max(self.noise.std, _FINEST_NOISE * span) or 1.0
        if refit:
            self._fitted_at = self._steps
            self._shape, level = fit_shape(self._kernel, values / noise, self.weights, self._shape,
                                           self._length_scale)
            self._level = level * noise
        values -= self._level
        self._amplitude, nuggets = self._widened(values[read], self.weights[read])
        readings.tolerance = min(self._amplitude, span / 4)

        length = self._length_scale or self._shape.length
        if length not in self._factors:
            self._factors = {length: self._kernel.factors(length)}
        return Posterior(self._kernel, self._factors[length], nuggets, values / self._amplitude,
                         self.weights * (self._amplitude / noise) ** 2)

    def _widened(self, values: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The smooth part's amplitude, and each arm's own variance in units of that."""
        noise, shape, count = self._noise_std, self._shape, self._kernel.count
        fitted = shape.amplitude * noise
        rough = fitted ** 2 * shape.roughness
        if self._prior_std:
            return self._prior_std, np.full(count, max(rough / self._prior_std ** 2, 1e-4))
        self._height = height = max(0.0, float((values - 2 * noise / np.sqrt(weights)).max()))
        width = credible_width(10 + self._steps, self._exponent)
        # A peak higher than the best so far must be credible wherever nothing has been read.
        rival = _OPTIMISM * max(height, noise) / width
        smooth = max(max(fitted, rival) ** 2 - rough, (_FAINTEST * noise / width) ** 2)
        remembered = min(self._steps, 2 * (self.half_life or np.inf))
        # It sets in steeply, since one tour is cheaper than many trips.
        patience = min(1.0, remembered / (_SURVEY_AFTER * count)) ** 6
        rough = max(rough, _LEAST_ROUGH ** 2 * smooth, (patience * rival) ** 2)
        heights = np.zeros(count)
        heights[self.weights > 0] = np.clip(values, 0, height)
        heights = self._kernel.nearby_max(heights)
        return smooth ** 0.5, (rough + (_PEAK_ROUGH * heights) ** 2) / smooth

    def sample(self, arms: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
        means, _ = self.moments()
        deviations = self._current().deviations(arms, draws, rng)
        return means[arms, None] + self._amplitude * deviations.astype(float)

    def memory(self) -> Memory:
        return self._readings.memory() | Memory(
            {'field': [self._steps, self._faded_at, *self._shape]})

    def recall(self, memory: Memory) -> None:
        self._readings.recall(memory)
        stored = memory.numbers.get('field', [0, 0, *Shape()])
        self._steps, self._faded_at, *shape = map(int, stored)
        self._shape = Shape(*shape)
        self._stale, self._moments, self.doubted = True, None, None
