"""What is believed of a model before the readings, whose units alone are taken from them."""

import math

import numpy as np

from .model import EXTENT, GEOMETRY, NO_EXTENT, Emitter, Form, Model
from .observations import Observations
from .physics import STRENGTH, Normal, Physics
from .terrain import Terrain

# The odds of a first source, and of each further one.
FIRST_ODDS = 1.0
FURTHER_ODDS = 0.25
# Drums are stored together, so half of the further ones lie about so many metres from another.
_CLUSTER = 2.5
_SPREAD_ODDS = 0.3  # Those that a source on open floor is spread out, and no point.
_GROUND_ODDS = 0.5  # Those of each stretch of ground with a higher background.
# The log of their radii in metres, indoors.
_RADII = {Form.SPREAD: Normal(math.log(1.5), 0.4), Form.GROUND: Normal(math.log(4.0), 0.5)}
_GROUND_RISE = Normal(math.log(1.2), 0.4)  # The log of what such ground adds, in backgrounds.
_UNSHIELDED = Normal(-3.0, 1.0)  # The log attenuation of that: it lies under the obstacles too.
_FIXED = 1e-3  # The deviation of an unknown that is held at its mean.
# The log of a source's strength at 1 m: its mean above the highest unexplained level, its least
# mean above the background, and its deviation. The robot has seldom been as near as 1 m.
ABOVE_THE_HIGHEST = 2.5
_ABOVE_THE_BACKGROUND = 4
STRENGTH_SPREAD = 2.0
# A map does not tell cardboard from concrete. This is the log of how much denser the obstacle round
# a source is than the others.
_CONTAINER = Normal(0.0, 0.7)
_HEIGHT_DOUBT = 0.1  # What the deviation of the log height gains for each e-fold of the scale.


def odds_of_one_more(sources: int) -> float:
    return FURTHER_ODDS if sources else FIRST_ODDS


def misfit_prior(misfits: np.ndarray | float) -> np.ndarray:
    """The log prior of the misfit's size: log-normal, up to a constant."""
    return -(np.log(misfits) / 0.5) ** 2 / 2


class Priors:
    """`of_a_source` are those of a source's unknowns after its strength."""

    def __init__(self, seen: Observations, physics: Physics, terrain: Terrain) -> None:
        self._seen = seen
        self._physics = physics
        self.terrain = terrain
        # Where the patches are large, as outdoors, a source may well stand on a mast or a roof.
        self._grown = math.log(terrain.scale)
        height = Normal(physics.height.mean + self._grown,
                        physics.height.deviation + _HEIGHT_DOUBT * self._grown)
        self.of_a_source = [height, physics.attenuation, physics.exponent, _CONTAINER,
                            Normal(0, physics.beam), Normal(0, physics.beam)]
        if not physics.in_decibels:
            self.background = Normal(seen.lowest - 0.5, 1.0)
        elif seen.deaf:  # A receiver has none but its own limit, unless it measures all power.
            self.background = Normal(float(seen.levels.min()), 0.5)
        else:
            self.background = Normal(seen.lowest - 2, 2.0)
        # The terrain is the prior of a place. A fit takes it as flat over so many metres.
        self._flat_over = terrain.span / 4

    def expected_strength(self, model: Model, explained: np.ndarray) -> float:
        """That of one more source, where the model's emitters give the power `explained`.

        It is some ten times the highest reading that they do not explain. It is at least fifty
        times the background, or if there are other sources, like the weakest of them.
        """
        levels = self._seen.levels
        unexplained = levels[np.exp(levels) > 3 * explained].max(initial=-np.inf)
        least = min((model.emitters[index].expected_strength for index in model.sources),
                    default=self._seen.lowest + _ABOVE_THE_BACKGROUND)
        return max(unexplained + ABOVE_THE_HIGHEST, least)

    def strengths(self, expected: float, places: np.ndarray) -> np.ndarray:
        """A source is only sought if it shows on the floor, so one far from it is stronger."""
        return expected + self._physics.exponent.mean * (np.log(self.terrain.beyond(places))
                                                         + self._grown)

    def of(self, form: Form, place: np.ndarray, expected: float, model: Model) -> np.ndarray:
        """The means and the deviations of an emitter's geometry and unknowns, as two rows."""
        height, attenuation, *others = self.of_a_source
        strength = Normal(self.strengths(expected, place[None])[0], STRENGTH_SPREAD)
        radius = Normal(NO_EXTENT, _FIXED)
        if form is not Form.POINT:
            radius = Normal(_RADII[form].mean + self._grown, _RADII[form].deviation)
        if form is Form.GROUND:
            strength = Normal(_GROUND_RISE.mean + model.background + 2 * height.mean,
                              _GROUND_RISE.deviation)
            height = Normal(height.mean, _FIXED)
            attenuation = _UNSHIELDED
        return np.transpose([*(Normal(along, self._flat_over) for along in place), radius,
                             strength, height, attenuation, *others])

    def usual(self, form: Form, place: np.ndarray, expected: float, model: Model,
              strength: float) -> Emitter:
        """A start for a fit: all is as the priors have it, but for a source's `strength`."""
        geometry, unknowns = np.split(self.of(form, place, expected, model)[0], [GEOMETRY])
        if form is not Form.GROUND:
            unknowns[STRENGTH] = strength
        return Emitter(form, geometry, unknowns, expected, min(self._physics.screenings))

    def of_errors(self, model: Model) -> float:
        """The log chance of the sizes of a model's errors."""
        return float(misfit_prior(model.misfit)) + sum(
            math.log(self._physics.screenings[each.screening]) for each in model.emitters)

    def of_places(self, model: Model) -> float:
        """The log chance of the emitters' number, forms and places, beside the Gaussian priors."""
        odds = {Form.POINT: FURTHER_ODDS, Form.SPREAD: FURTHER_ODDS * _SPREAD_ODDS,
                Form.GROUND: _GROUND_ODDS}
        chances = np.exp(self.terrain.prior(model.table()[0][:, :EXTENT],
                                            math.sqrt(2 * math.pi) * self._flat_over))
        for earlier, index in enumerate(model.sources):
            if earlier and not self._physics.in_decibels:
                metres = min(math.dist(model.emitters[index].place, model.emitters[other].place)
                             for other in model.sources[:earlier])
                together = math.exp(-(metres / _CLUSTER) ** 2 / 2) / _CLUSTER ** 2
                chances[index] = (chances[index] + together * self._flat_over ** 2) / 2
        nats = float(np.log(chances * [odds[each.form] for each in model.emitters]).sum())
        return nats + math.log(FIRST_ODDS / FURTHER_ODDS) if model.sources else nats
