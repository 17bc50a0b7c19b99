"""The limits by which goals are chosen. They are wider than what is believed."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from ..._tuning import TUNING
from ..beliefs.learnt import Conditioned, FieldPrior, LearntBelief
from ..papers.schedule import credible_width


class Outlook(Protocol):
    """What a goal choice reads. With a prior that was given, that is the belief itself."""

    def moments(self) -> tuple[np.ndarray, np.ndarray]: ...

    def limits(self, width: float) -> np.ndarray: ...


class Optimism:
    """The belief as it would be if the field held a higher peak than any that was seen.

    Real fields are flat with rare peaks, which a fitted Gaussian thinks impossible.
    """

    def __init__(self, belief: LearntBelief, exponent: float, pace: float) -> None:
        self._belief, self._exponent, self._pace = belief, exponent, pace
        self._widened: tuple[FieldPrior, Conditioned] | None = None

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        belief, prior = self._belief, self._belief.prior
        if prior is None:
            return belief.moments()
        if self._widened is None or self._widened[0] is not prior:
            self._widened = prior, Conditioned(belief, prior if belief.prior_std
                                               else self._widen(prior))
        return self._widened[1].moments()

    def limits(self, width: float) -> np.ndarray:
        means, deviations = self.moments()
        return means + width * deviations

    def _widen(self, prior: FieldPrior) -> FieldPrior:
        belief = self._belief
        hops = belief.steps / self._pace
        width = credible_width(10 + hops, self._exponent)
        # That of the readings of one hop, so that the sensor's rate does not matter.
        noise = min(1.0, belief.sums.pulls.sum() / self._pace / belief.weights.sum()) ** 0.5
        rival = TUNING.rival_height * max(prior.height, noise) / width
        variance = max(prior.amplitude ** 2, rival ** 2 - prior.roughness ** 2,
                       (TUNING.faintest * noise / width) ** 2)
        remembered = min(hops, 2 * (belief.half_life or np.inf) / self._pace)
        # It sets in steeply, since one tour is cheaper than many trips.
        patience = min(1.0, remembered / (TUNING.survey_after * len(belief.weights))) ** 6
        return replace(prior, amplitude=variance ** 0.5,
                       roughness=max(prior.roughness, patience * rival))
