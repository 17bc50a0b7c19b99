"""Where one source may be: squares of the plane, which are split where it is likely."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logsumexp, softmax

from .candidates import Whereabouts, mixture_quantiles
from .likelihood import Fits, Likelihood
from .model import NO_EXTENT, Emitter, Form
from .physics import STRENGTH, UNKNOWNS
from .terrain import quartered

# So many of the likeliest squares are split, so many times.
_SPLIT = 32
_ROUNDS = 6
_FINEST = 0.08  # The side, in metres, at which a square is split no further.
# The multiple of the usual misfit at which the first fits are made. It is generous, since the
# squares are still coarse.
_FIRST_MISFIT = 1.5
# Outdoors the shadows are few and deep, and no Gaussian describes them well. So the likelihood of a
# place is raised to a power that falls with the terrain's scale, to 0.6 for patches of 20 m.
_TEMPERING = 0.22


@dataclass(frozen=True, eq=False)
class SourceMap(Whereabouts):
    """The posterior of one source. `bayes_factor` is the log Bayes factor for its existence."""

    likelihood: Likelihood
    fits: Fits
    bayes_factor: float
    without: Fits  # The fit with no such source.

    @cached_property
    def likeliest(self) -> int:
        return int((self.chances / self.sides ** 2).argmax())

    def emitter(self, square: int) -> Emitter:
        return Emitter(Form.POINT, np.r_[self.places[square], NO_EXTENT],
                       self.fits.unknowns[square, :UNKNOWNS], self.likelihood.expected_strength,
                       min(self.likelihood.physics.screenings))

    @property
    def extent(self) -> float:
        return self.likelihood.extent

    @property
    def misfit(self) -> float:
        return float(np.exp(self.chances @ np.log(self.fits.misfits)))

    @cached_property
    def strength(self) -> tuple[float, float, float]:
        levels = mixture_quantiles(self.fits.unknowns[:, STRENGTH], self.fits.strength_errors,
                                   self.chances) + self.likelihood.seen.origin
        middle, low, high = self.likelihood.physics.readings(levels).tolist()
        return middle, low, high


def scan(likelihood: Likelihood) -> SourceMap:
    """Fit one source over the whole terrain."""
    terrain = likelihood.joint.priors.terrain
    places = terrain.places
    sides = terrain.sides
    paths = likelihood.paths(places, sides)
    priors = likelihood.priors(places)
    fits = likelihood.fit(paths, priors, likelihood.first_guess(paths, priors), _FIRST_MISFIT,
                          steps=4)
    scores = terrain.prior(places, sides) + fits.evidence
    for _ in range(_ROUNDS):
        # A coarse square fits badly beside a sharp peak, so those round the joint fit go first.
        ranks = np.where(likelihood.is_beside(places, sides), np.inf, scores)
        split = np.argsort(-np.where(sides > _FINEST, ranks, -np.inf), kind='stable')[:_SPLIT]
        new = quartered(places[split], sides[split])
        halves = np.repeat(sides[split] / 2, 4)
        found = likelihood.fit(likelihood.paths(new, halves), likelihood.priors(new),
                               np.repeat(fits.unknowns[split], 4, 0),
                               float(fits.misfits[scores.argmax()]), steps=2)
        places, sides, scores, *columns = (
            np.concatenate([np.delete(old, split, 0), more]) for old, more in zip(
                (places, sides, scores, *fits),
                (new, halves, terrain.prior(new, halves) + found.evidence, *found), strict=True))
        fits = Fits(*columns)
    total = float(logsumexp(scores))
    scores -= (1 - terrain.scale ** -_TEMPERING) * fits.evidence
    without = likelihood.with_no_source()
    return SourceMap(places, sides, softmax(scores), likelihood, fits,
                     total - float(without.evidence[0]), without)
