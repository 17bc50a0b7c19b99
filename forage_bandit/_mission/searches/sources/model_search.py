"""Looks for the model with the most evidence, by adding, dropping, splitting and reshaping."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.special import expit

from ...arrays import distances
from .candidates import Candidate
from .joint_fit import JointFit
from .likelihood import Likelihood
from .model import Form, Model
from .physics import STRENGTH, squared_metres
from .priors import ABOVE_THE_HIGHEST, FURTHER_ODDS, odds_of_one_more
from .shielding import Shielding
from .source_map import SourceMap, scan

_RESOLUTION = 1.5  # Metres. Sources that are closer than this are one, which may be spread out.
_SPLIT = 1.2  # A source is tried as two that lie so many metres to either side.
_OPEN_ROUND = 0.7  # Metres of open floor round the middle of a source that is spread out.
_PEAK_WIDTH = 3.0  # A peak is the highest reading within so many metres.
_PEAK_HEIGHT = 1.5  # It lies this far above the background's level.
_MOST_GROUND = 8  # What gives more than so many times the background is never tried as ground.
_SETTLED = math.log(100)  # Nats by which a model must beat its variants.
_LEAST_GAIN = 0.1  # Nats. A model that gains less has only been fitted a little longer.
# A source is placed with at least this screening. A smaller one was fitted for the likeliest place,
# and would rule out a place deeper in an obstacle whose contents are uneven.
_LEAST_SCREENING = 0.3


class ModelSearch:
    """Once `work` has run out, `model` is the best, of at most `most` sources.

    `found` are its sources. `further` is one more that may exist, unless no more is allowed.
    """

    def __init__(self, joint: JointFit, shielding: Shielding, most: int) -> None:
        self._joint = joint
        self._priors = joint.priors
        self._shielding = shielding
        self._most = most
        self.model = Model(joint.seen.lowest, unevenness=max(joint.physics.unevennesses),
                           ranging=joint.physics.ranging)
        self.found: list[Candidate[SourceMap]] = []
        self.further: Candidate[SourceMap] | None = None
        self._limit = most  # It falls when sources prove to stand in for each other.
        self._variants_of: dict[int, list[Model]] = {}  # By the index of the emitter.

    def work(self) -> Iterator[None]:
        self.model = self._joint.fitted(self.model)
        if not self._joint.physics.in_decibels:  # A receiver's peaks are mostly the shadows'.
            self.model = self._better([self._joint.fitted(self._at_the_peaks())]) or self.model
            yield
        while True:
            # Each turn gains, but a bound keeps the time in hand.
            for turns_left in reversed(range(2 * self._most + 2)):
                rivals: list[Model] = []
                yield from self._try_changes(rivals)
                if not ((better := self._better(rivals)) and turns_left):
                    break
                self.model = better
            self.found = []
            for index in self.model.sources:
                self.found.append(self._placed(index))
                yield
            # Sources that could each be left out for the others are fewer than they seem.
            factors = np.array([each.where.bayes_factor for each in self.found])
            if np.count_nonzero(factors + math.log(FURTHER_ODDS) < 0) < 2:
                return
            self.model = self._variants_of[self.model.sources[int(factors.argmin())]][0]
            self._limit = len(self.model.sources)

    def _try_changes(self, rivals: list[Model]) -> Iterator[None]:
        model = self.model
        self.further = None
        if len(model.sources) < self._most:
            where = scan(Likelihood(self._joint, model, len(model.emitters)))
            nats = where.bayes_factor + math.log(odds_of_one_more(len(model.sources)))
            self.further = Candidate(where, float(expit(min(nats, 0))))
            yield
            added = self._joint.fitted(model.with_emitter(len(model.emitters),
                                                          where.emitter(where.likeliest)))
            # Laplace's approximation misses the other places where a faint source may be.
            rivals.append(replace(added, evidence=max(added.evidence, model.evidence + nats)))
            yield
        for index in range(len(model.emitters)):
            self._variants_of[index] = []
            for variant in self._variants(index):
                self._variants_of[index].append(self._joint.fitted(variant))
                if len(variant.emitters) > 1:  # A fit of one emitter is quick.
                    yield
            rivals += self._variants_of[index]

    def _placed(self, index: int) -> Candidate[SourceMap]:
        model = self.model
        variants = self._variants_of[index]
        emitter = model.emitters[index]
        doubted = emitter._replace(screening=max(emitter.screening, _LEAST_SCREENING))
        where = scan(Likelihood(self._joint, model.with_emitter(index, doubted), index))
        without = max(each.evidence for each in variants if len(each.sources) < len(model.sources))
        unsettled = any(each.evidence > model.evidence - _SETTLED and self._is_discernible(each)
                        for each in variants)
        return Candidate(where, float(expit(model.evidence - without)), unsettled)

    def _better(self, rivals: list[Model]) -> Model | None:
        return max((each for each in rivals if each.evidence > self.model.evidence + _LEAST_GAIN
                    and self._is_discernible(each)), key=lambda each: each.evidence, default=None)

    def _at_the_peaks(self) -> Model:
        """A source at each peak of the readings. One by one, they may pass for one far away."""
        seen = self._joint.seen
        scale = self._priors.terrain.scale
        near = squared_metres(seen.points, seen.points) < (_PEAK_WIDTH * scale) ** 2
        tops = np.where(near, seen.levels, seen.lowest + _PEAK_HEIGHT).max(axis=1)
        peaks = np.flatnonzero(seen.levels >= tops)
        return replace(self.model, emitters=tuple(
            self._priors.usual(Form.POINT, seen.points[cell], seen.levels[cell] + ABOVE_THE_HIGHEST,
                               self.model, seen.levels[cell] + 2 * math.log(scale))
            for cell in peaks[np.argsort(-seen.levels[peaks])][:self._most]))

    def _variants(self, index: int) -> Iterator[Model]:
        """The model with one emitter left out, in another form, or split in two.

        Two sources may pass for one, and no small step leads from that fit to the two.
        """
        model = self.model
        emitter = model.emitters[index]
        strength = emitter.unknowns[STRENGTH]
        yield model.with_emitter(index)
        for form in self._forms_for(index):
            if form is not emitter.form:
                yield model.with_emitter(index, self._priors.usual(
                    form, emitter.place, emitter.expected_strength, model, strength))
        if index in model.sources and len(model.sources) < self._limit:
            for way in _SPLIT * self._priors.terrain.scale * np.eye(2):
                yield model.with_emitter(index, *(
                    self._priors.usual(Form.POINT, place, emitter.expected_strength, model,
                                       strength - math.log(2))
                    for place in (emitter.place + way, emitter.place - way)))
            assert self.further is not None
            where = self.further.where
            beside = abs(distances(where.places, emitter.place) - 2 * _SPLIT) < _SPLIT
            if beside.any():
                square = int(np.where(beside, where.fits.evidence, -np.inf).argmax())
                yield model.with_emitter(len(model.emitters), where.emitter(square))

    def _forms_for(self, index: int) -> list[Form]:
        forms = [Form.POINT]
        if not self._joint.physics.in_decibels:
            if self._shielding.is_open(self.model.emitters[index].place, _OPEN_ROUND):
                forms.append(Form.SPREAD)
            if self._joint.rise(self.model, index) < _MOST_GROUND:
                forms.append(Form.GROUND)
        return forms

    def _is_discernible(self, model: Model) -> bool:
        """Whether its sources lie apart, and those that are spread out lie on open floor.

        In an obstacle, an extent would only stand in for an error of the shielding.
        """
        sources = [model.emitters[index] for index in model.sources]
        return (len(sources) <= self._limit
                and all(self._shielding.is_open(each.place, _OPEN_ROUND)
                        for each in sources if each.extent)
                and all(math.dist(one.place, other.place) > _RESOLUTION + one.extent + other.extent
                        for one, other in combinations(sources, 2)))
