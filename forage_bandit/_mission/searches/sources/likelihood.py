"""The marginal likelihood of one source at each of many places, beside the others of a model.

The misfit's size is summed over, so a law that fits badly pins a source down less.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.special import logsumexp

from .joint_fit import JointFit
from .model import Model, View, shadowed
from .physics import BACKGROUND, STRENGTH, UNKNOWNS, Paths, powers
from .priors import STRENGTH_SPREAD, misfit_prior

# The possible sizes of the misfit, as multiples of the usual one. None is smaller, since floor that
# reads only the background fits any law, and says nothing of how well the source's own power does.
_MISFITS = 2.0 ** np.arange(0, 3.1, 0.25)
_LONGEST_STEP = 1.5  # The most that any unknown may change in one Gauss-Newton step.


class Fits(NamedTuple):
    """The fit of one source at each of many places. Each array has an entry for each place."""

    evidence: np.ndarray  # The logarithm of the marginal likelihood.
    unknowns: np.ndarray  # The most probable values of the unknowns that physics.py lists.
    strength_errors: np.ndarray
    misfits: np.ndarray


class Likelihood:
    """It is of the model's emitter with this `index`, or of a new one if there is no such."""

    def __init__(self, joint: JointFit, model: Model, index: int) -> None:
        self.joint = joint
        self.seen = seen = joint.seen
        self.physics = joint.physics
        self.model = model
        self._index = index
        self.others = model.with_emitter(index)
        linear = joint.linearised(model)
        self._is_new = index == len(model.emitters)
        self._view = view = self._anywhere_if_new(linear.view)
        others = np.delete(view.powers, slice(index, index + 1), 0).sum(axis=0)
        self._rest = (others + seen.offsets).astype(np.float32)
        noise = joint.noise + model.departures(view, view) + joint.leeway(model, linear, index)
        # In this basis both covariances are diagonal, so all sizes of the misfit cost one product.
        self._spectrum, basis = linalg.eigh(joint.misfit(model, view), noise)
        self._basis = basis.astype(np.float32)
        self._precisions = 1 / (1 + np.outer(self._spectrum, _MISFITS ** 2))
        self._norms = np.log(self._precisions).sum(axis=0) / 2 + misfit_prior(_MISFITS)
        if not self._is_new:
            self.extent = model.emitters[index].extent
            self.expected_strength = model.emitters[index].expected_strength
        else:
            self.extent = 0.0
            self.expected_strength = joint.priors.expected_strength(model, others)
        self._means, self._spreads = np.transpose([
            (self.expected_strength, STRENGTH_SPREAD), *joint.priors.of_a_source,
            joint.priors.background])

    def _anywhere_if_new(self, view: View) -> View:
        """A new source may give any part of the power, and so brings its misfit to every place."""
        return view._replace(misfit_share=np.ones_like(view.total)) if self._is_new else view

    def paths(self, places: np.ndarray, sides: np.ndarray | float = 0.0) -> Paths:
        return self.joint.paths(places, self.extent, sides)

    def is_beside(self, places: np.ndarray, sides: np.ndarray) -> np.ndarray:
        """A mask of the squares round the place that the model has for this source."""
        if self._is_new:
            return np.zeros(len(places), bool)
        return abs(places - self.model.emitters[self._index].place).max(axis=1) <= sides

    def priors(self, places: np.ndarray) -> np.ndarray:
        """The prior means of the unknowns for a source at each place."""
        means = np.tile(self._means, (len(places), 1))
        means[:, STRENGTH] = self.joint.priors.strengths(self.expected_strength, places)
        return means

    def first_guess(self, paths: Paths, priors: np.ndarray) -> np.ndarray:
        """Starting values: the model's or else the prior's, with a strength that fits the peak."""
        unknowns = priors.copy()
        if not self._is_new:
            unknowns[:, :UNKNOWNS] = self.model.emitters[self._index].unknowns
            unknowns[:, BACKGROUND] = self.model.background
        power = powers(unknowns, paths)[0]
        excess = np.exp(self.seen.levels) - self._rest
        excess = np.maximum(excess - np.exp(self._means[BACKGROUND]), 1e-9)
        change = np.log(excess / power) @ excess / excess.sum()
        unknowns[:, STRENGTH] += change
        unknowns[:, STRENGTH] = unknowns[:, STRENGTH].clip(
            *(priors[:, STRENGTH] + side * STRENGTH_SPREAD for side in (-2, 3)))
        return unknowns

    def levels(self, unknowns: np.ndarray, power: np.ndarray) -> np.ndarray:
        return np.log(power + self._rest + np.exp(unknowns[:, BACKGROUND, None].astype(np.float32)))

    def fit(self, paths: Paths, priors: np.ndarray, unknowns: np.ndarray, misfit: float,
            steps: int) -> Fits:
        """Gauss-Newton steps from these unknowns, and then Laplace's approximation."""
        weights = (1 / (1 + self._spectrum * misfit ** 2)).astype(np.float32)
        best: Fits | None = None
        for _ in range(steps + 1):
            residuals, slopes = self._linearised(unknowns, paths)
            gaps = (unknowns - priors) / self._spreads
            weighted = slopes * weights
            curvature = weighted @ slopes.transpose(0, 2, 1) + np.diag(self._spreads ** -2)
            pull = (weighted @ residuals[:, :, None])[:, :, 0] - gaps / self._spreads
            sides = np.stack([pull, 0 * pull + np.eye(len(self._means))[STRENGTH]], axis=2)
            step, covariance = np.linalg.solve(curvature, sides).transpose(2, 0, 1)
            by_misfit = self._norms - residuals ** 2 @ self._precisions / 2
            evidence = logsumexp(by_misfit, axis=1) - (
                (gaps ** 2).sum(axis=1) + np.linalg.slogdet(curvature)[1]) / 2
            new = Fits(evidence, unknowns, np.sqrt(abs(covariance[:, STRENGTH])),
                       _MISFITS[by_misfit.argmax(axis=1)])
            better = np.ones(len(evidence), bool) if best is None else evidence > best.evidence
            best = Fits(*(np.where(better, now.T, old.T).T
                          for now, old in zip(new, best or new, strict=True)))
            too_long = abs(step).max(axis=1, keepdims=True) / _LONGEST_STEP
            unknowns = unknowns + step / np.maximum(too_long, 1)
        assert best is not None
        return best

    def _linearised(self, unknowns: np.ndarray, paths: Paths) -> tuple[np.ndarray, np.ndarray]:
        """The residuals, and their slopes for [place, unknown, cell], in the diagonal basis."""
        power, slopes = powers(unknowns, paths)
        levels = self.levels(unknowns, power)
        shares = np.exp(-levels)
        power *= shares
        table = np.empty((len(power), len(self._means) + 1, power.shape[1]), np.float32)
        for index, slope in enumerate(slopes):
            table[:, index] = slope * power
        table[:, BACKGROUND] = np.exp(unknowns[:, BACKGROUND, None].astype(np.float32)) * shares
        table[:, -1] = self.seen.levels - levels
        table = (table.reshape(-1, power.shape[1]) @ self._basis).reshape(table.shape)
        return table[:, -1], table[:, :-1]

    def with_no_source(self) -> Fits:
        far = self.paths(self.seen.points[:1])._replace(squared=np.full((1, 1), 1e30, np.float32))
        fits = Fits(np.zeros(1), self._means[None], np.zeros(1), np.ones(1))
        for _ in range(2):
            fits = self.fit(far, self._means[None], fits.unknowns, float(fits.misfits[0]), steps=3)
        return fits

    def kriging(self, view: View, misfit: float) -> tuple[np.ndarray, np.ndarray]:
        """The weights that carry the residuals to some places, and the variance left there."""
        model = self.model
        view = self._anywhere_if_new(view)
        shadows = misfit * self.physics.shadows
        shared = (shadows ** 2 * shadowed(model, view, self._view)
                  + model.departures(view, self._view)) @ self._basis
        weighted = shared / (1 + self._spectrum * misfit ** 2)
        whole = ((shadows * view.misfit_share) ** 2 * len(model.reaches)
                 + (misfit * self.physics.fading) ** 2 + model.variances(view))
        return weighted @ self._basis.T, whole - (weighted * shared).sum(axis=1)
