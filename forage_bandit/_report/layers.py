"""What is on each layer of the map. The page and the pictures only paint it."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from PIL import Image

from .._source_shapes import airflow_arrows, whereabouts
from .contours import contours
from .floor import corners, round_values
from .floor_status import FloorStatus
from .marks import LEAST_WIDTH, SIGNS, SOURCE, Line, Mark, Placed, Sign, joined, placed, rings
from .phrasing import rounded, value_range
from .plan import CODE, SHADES, Look
from .replay import Replay
from .simulation import true_marks
from .story import Story
from .wording import sentence

# Each robot's colour and dashes. The dashes tell the trails apart in grey too.
ROBOTS = (('#0b3d91', ()), ('#d94f00', (6, 4)), ('#b3106f', (1, 4)), ('#00707f', (12, 4, 1, 4)),
          ('#000000', (14, 6)), ('#6b7a00', (3, 3)), ('#7b3fd1', (8, 4, 1, 4, 1, 4)),
          ('#8d5524', (1, 8)))
_LOW = 0.06  # The share of a scale whose colours are hard to tell apart.
_TICKS = 7  # The most steps of an axis.
_AIRFLOW = '#00707f'


def _colours(name: str, first: float, last: float) -> np.ndarray:
    scale = ScalarMappable(Normalize(0, 1), name)
    return scale.to_rgba(np.linspace(first, last, SHADES), bytes=True)[:, :3]


# It has no green, which would be read as safe, and it darkens evenly, so it prints in grey.
_READINGS = _colours('YlOrRd', 0.03, 0.9)
_DOUBTS = _colours('Purples', 0.1, 0.9)
_NAMES = _colours('turbo', 0.1, 0.9)


class Ramp(NamedTuple):
    colours: np.ndarray
    scale: tuple[float, float]
    power: int = 1  # With 2, more of the colours go to the low values.

    @classmethod
    def of(cls, values: np.ndarray, colours: np.ndarray, scale: tuple[float, float]) -> 'Ramp':
        """Beside one high peak, the rest of the floor would otherwise have a single colour."""
        low = cls(colours, scale).shares(values[np.isfinite(values)]) < _LOW
        return cls(colours, scale, 2 if low.sum() > 0.75 * len(low) else 1)

    def shares(self, values: np.ndarray) -> np.ndarray:
        low, high = self.scale
        return ((values - low) / (high - low)).clip(0, 1) ** (1 / self.power)

    def labels(self) -> list[str]:
        """For its ends and its middle."""
        low, high = self.scale
        return [rounded(low + (high - low) * share ** self.power, self.scale)
                for share in (0, 0.5, 1)]


class Layer(NamedTuple):
    name: str
    title: str
    picture: Image.Image  # Of the plan's frame.
    looks: list[Look]  # For the key.
    ramp: Ramp | None = None
    lines: Sequence[Line] = ()
    marks: Sequence[Mark] = ()  # Its own, beside those of the claim's places.
    channel: str | None = None  # None is for all channels.


class Drawing(NamedTuple):
    """A layer with the marks of one moment, and its labels laid out round them."""

    layer: Layer
    rings: list[Line]
    places: list[Placed]
    own: list[Placed]

    @property
    def signs(self) -> list[Sign]:
        kinds = {each.mark.kind for each in (*self.places, *self.own)}
        return [sign for kind, sign in SIGNS.items() if kind in kinds]


class Layers:
    def __init__(self, story: Story) -> None:
        self._story = story
        self._replay = replay = story.replay
        self.floor = FloorStatus(story)
        self.plan = self.floor.plan
        self.has_limits = replay.search.names_the_best and 'decision' in replay.main.latest
        # A round number of metres, of up to a third of the map's width.
        self.scale_bar = round_values(0, np.ptp(corners(self.plan.frame)[:, 0]), _TICKS)[1]
        # Rows of time, x, y, and 1 where no line may be drawn from the row before.
        self.trails = [track.trail(replay.patches.sight) for track in replay.tracks]

    def drawing(self, layer: Layer, marks: Sequence[Mark] | None = None) -> Drawing:
        """By default it has the places at the end. A further channel has only its own."""
        if marks is None:
            marks = [place.mark for place in self._story.places if not layer.channel
                     or place.channel == layer.channel or place.mark.kind == 'source']
        laid_out = placed([*marks, *layer.marks, *self._ticks], self.plan.frame)
        return Drawing(layer, rings(marks), laid_out[:len(marks)], laid_out[len(marks):])

    @cached_property
    def _ticks(self) -> list[Mark]:
        """Along the lower and the left edge. Places on the Earth are not given in metres."""
        if self._replay.main.log.earth:
            return []
        (left, bottom), (right, top) = corners(self.plan.frame).tolist()
        pixel = (right - left) / LEAST_WIDTH
        xs, ys = ([(tick, f'{tick:.10g}') for tick in round_values(low, high, _TICKS)]
                  for low, high in ((left, right), (bottom, top)))
        return [*(Mark('', (x, bottom + 8.5 * pixel), text) for x, text in xs),
                *(Mark('', (left + 4 * len(text) * pixel, y), text) for y, text in ys)]

    def at_the_end(self) -> list[Layer]:
        """The first is the one that the reader sees first."""
        replay = self._replay
        layers = [layer._replace(lines=self.trail_lines(np.inf)) if layer.name == 'trail' else layer
                  for layer in self.at(replay)]
        layers.insert(1, self._uncertainty(''))
        if replay.claim.sources and replay.posterior:
            layers.append(self._whereabouts())
        if airflow := self.airflow(replay):
            layers.append(self._of_looks('airflow', 'The airflow, as the wind readings show it',
                                         self.floor.coverage(replay))._replace(lines=airflow))
        if replay.truth is not None:
            layers.append(self.truth())
        if (strongest := replay.strongest()) is not None:
            layers.append(self._strongest(strongest))
        for channel in replay.channels[1:]:
            layers += [self.estimate(replay, channel), self._uncertainty(channel)]
        return sorted(layers, key=lambda layer: (layer.name, layer.channel or '')
                      != (self._story.opens_with, ''))

    def at(self, moment: Replay) -> list[Layer]:
        """Those that change as the run goes on. The trail's lines are drawn apart from these."""
        story = self._story
        floor = self.floor
        layers = [self.estimate(moment)]
        if story.decides:
            layers.append(self._of_looks('decided', 'What was decided', floor.decided(moment),
                                         moment))
        layers.append(self._of_looks('trail', f'Where {story.words.reader} went and read',
                                     floor.coverage(moment), moment))
        if self.has_limits:
            layers.append(self._of_values(
                'limits', 'The credible limits, by which the robot chose where to go',
                moment.limits, self._ramp(''), moment))
        return layers

    def _of_looks(self, name: str, title: str, looks: np.ndarray,
                  moment: Replay | None = None) -> Layer:
        return Layer(name, title, self.plan.picture(looks, self.floor.unmapped_at(moment)),
                     [self.floor.looks[each] for each in self.plan.looks_in(looks)])

    def _of_values(self, name: str, title: str, values: np.ndarray, ramp: Ramp,
                   moment: Replay | None = None) -> Layer:
        """At some `moment`, the floor that was not read by then is dotted."""
        looks = self.floor.coverage(moment) if moment else np.full(len(values), CODE['read'])
        picture = self.plan.picture(looks, self.floor.unmapped_at(moment), ramp.shares(values),
                                    ramp.colours)
        return Layer(name, title, picture, [self.floor.looks[each] for each
                                            in self.plan.looks_in(looks) if each != 'read'], ramp)

    def _ramp(self, channel: str) -> Ramp:
        """What is sought is dark."""
        words = self._story.phrasings[channel]
        return Ramp.of(self._replay.field(channel).values,
                       _READINGS if words.most == 'highest' else _READINGS[::-1], words.scale)

    def estimate(self, moment: Replay, channel: str = '') -> Layer:
        values = moment.field(channel).values
        layer = self._of_values('estimate', f'Estimated {self._story.phrasings[channel].label}',
                                values, self._ramp(channel), None if channel else moment)
        layer = layer._replace(channel=channel)
        return self._with_contours(layer, values) if moment is self._replay else layer

    def _with_contours(self, layer: Layer, values: np.ndarray) -> Layer:
        settings = self._replay.settings_of(layer.channel or '')
        found = contours(self.plan, values, settings.patch_size, settings.threshold)
        found.sort(key=lambda each: not each.is_limit)
        return layer._replace(
            lines=[Line(joined(pieces), 'black', 2.4, meaning=f'The limit of {level:.12g}',
                        look='contour limit') if is_limit
                   else Line(joined(pieces), '#5a3a20', 0.7, look='contour')
                   for level, is_limit, pieces in found],
            marks=[Mark('', piece[len(piece) // 2], f'{level:.12g}') for level, _, pieces in found
                   for piece in pieces[:3] if 3 * len(piece) > len(pieces[0])])

    def _uncertainty(self, channel: str) -> Layer:
        field = self._replay.field(channel)
        errors = (field.highs - field.lows) / 2
        title = (f'Uncertainty of {self._story.phrasings[channel].label} at the end, as half of '
                 'the 95% interval')
        ramp = Ramp.of(errors, _DOUBTS, value_range(errors, np.zeros(1)))
        return self._of_values('uncertainty', title, errors, ramp)._replace(channel=channel)

    def truth(self) -> Layer:
        assert self._replay.truth is not None
        return self._of_values('truth', 'The true field, which only a simulation knows',
                               self._replay.truth, self._ramp(''))._replace(
                                   marks=true_marks(self._replay))

    def _strongest(self, strongest: np.ndarray) -> Layer:
        names, indices = np.unique(strongest, return_inverse=True)
        ramp = Ramp(_NAMES, (0, max(len(names) - 1, 1)))
        colours = _NAMES[(ramp.shares(np.arange(len(names))) * (SHADES - 0.5)).astype(int)]
        layer = self._of_values('strongest', 'The address that is strongest at each place', indices,
                                ramp)
        return layer._replace(ramp=None, looks=[*map(Look, names.tolist(), colours.tolist())])

    def _whereabouts(self) -> Layer:
        posterior = self._replay.posterior
        assert posterior is not None
        layer = self._of_looks('sources', 'Where the sources may be at the end; the deeper the '
                               'blue, the likelier', self.floor.coverage(self._replay))
        shares = whereabouts(posterior, self.plan.frame)[::-1]
        picture = layer.picture.convert('RGB')
        picture.paste(SOURCE, mask=Image.fromarray(
            np.where(shares > 0, 50 + 150 * shares, 0).astype(np.uint8)))
        return layer._replace(picture=picture)

    def airflow(self, moment: Replay) -> list[Line]:
        ends = airflow_arrows(moment.posterior) if moment.settings.seeks_gas else ()
        if not len(ends):
            return []
        return [Line(joined(list(np.reshape(ends, (-1, 2, 2)))), _AIRFLOW, 1.2,
                     meaning='Three seconds of the airflow', look='airflow')]

    def trail_lines(self, time: float) -> list[Line]:
        lines = []
        for index, (track, rows) in enumerate(zip(self._replay.tracks, self.trails, strict=True)):
            rows = rows[:max(1, rows[:, 0].searchsorted(time, 'right'))]
            colour, dashes = ROBOTS[index % len(ROBOTS)]
            pieces = np.split(rows[:, 1:3], np.flatnonzero(rows[:, 3]))
            lines.append(Line(joined(pieces), colour, 1.8, dashes,
                              track.name or sentence(self._story.words.reader), 'trail'))
        return lines
