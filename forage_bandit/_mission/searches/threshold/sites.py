"""The places that are, or may be, above the threshold. They follow from the readings alone."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import ndtr, pdtrc

from ...._bandits.beliefs.noise import SIGNIFICANT
from ...._bandits.beliefs.outlook import TOLERANCE
from ...._bandits.beliefs.summits import summits
from ...._checks import Point
from ...._maps.sight import Sight
from ...arrays import components, counts_of, distances, grouped, places, top_places
from ...evidence.readings import SIDE
from ...evidence.squares import beyond_range, readings_of
from ...records import SPOT, WITNESSES, Standing, is_sound
from ...sensor.noise import FEWEST_PULLS
from ...sensor.sequential_test import LEEWAY, SequentialTest
from ...sensor.tiles import Tiles
from ...settings import MissionSettings

_PROOF = 4.5  # Standard errors by which a mean must pass the threshold to prove a hot spot.
_SLOPE = 0.8  # A hot spot's slope runs down to this share of the margin below the threshold.
# Standard deviations by which a top must rise above its saddle to be a site of its own, if nothing
# within `separation` is higher.
_DISTINCT_ALONE = 1.0
# The radii, in patches, of the wider discs whose mean may prove a hot spot. They average out more
# noise than the spot itself.
_DISCS = 0.75, 1.5
# The weight of a neighbouring tile's readings in smoothing. A tile's own have 1.
_NEIGHBOUR_WEIGHT = 0.3
# The noise at a spot is taken to be at most this multiple of the scatter there, which leaves room
# for correlated noise.
_MOST_SHARED = 3.0
_PEGGED = 0.75  # This share of bounds beyond the threshold proves one, whatever the noise.
_WHIFF_CHANCE = 1e-4  # The p-value at which the number of whiffs at one spot proves a hot spot.


@dataclass(frozen=True, eq=False)
class Site:
    """A place that is, or may be, a hot spot. `value` is its mean and `error` the standard error.

    `exceeding` holds its squares with readings that noise does not explain, the highest first.

    A site that is `proven` is a hot spot. It is `seen` once readings of this round, taken at the
    very spot, bear it out. If it is `off_scale`, its value is only a bound.
    """

    place: Point
    value: float
    error: float
    probability: float
    proven: bool
    seen: bool
    exceeding: np.ndarray
    off_scale: bool = False


@dataclass(frozen=True, eq=False)
class Sites:
    """The sites that were `found`, and the places round them that a sweep should read.

    `tops` are the local maxima that are worth climbing. Each of the `passes` pairs a top that may
    be a hot spot of its own with the saddle on its way to a higher one. `slopes` are the points of
    the raised floor round hot spots.
    """

    found: list[Site] = field(default_factory=list)
    tops: list[Point] = field(default_factory=list)
    passes: list[tuple[Point, Point]] = field(default_factory=list)
    slopes: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))


class SiteFinder:
    """Finds the sites among the squares that are `trusted` or `exceeding`.

    Trusted squares speak for the field as it is now. Two tops that are nearer than the `separation`
    count as one, unless both a wall and a dip lie between them.
    """

    def __init__(self, squares: np.ndarray, trusted: np.ndarray, exceeding: np.ndarray,
                 sprt: SequentialTest, settings: MissionSettings,
                 sight: Sight | None) -> None:
        size = settings.patch_size
        self._sight = sight
        self._sprt = sprt
        self._separation = settings.separation
        # An old high reading stands until its place is read again, but an old low one does not.
        pooled = trusted | (exceeding & (squares['standing'] <= Standing.STALE))
        self._pool = squares[pooled]
        pool = _higher_round(self._pool, exceeding[pooled], size)
        self._exceeding = squares[exceeding][np.argsort(-squares['top'][exceeding], kind='stable')]
        self._tiles = tiles = Tiles(pool, size)
        repeats = counts_of(pool) - 1
        within = tiles.total(repeats * pool['scatter'].astype(float) ** 2) / np.maximum(
            tiles.total(repeats), WITNESSES)
        self._errors = np.maximum(np.sqrt(within), self._noise_at(tiles.mean)) / tiles.count ** 0.5
        self._levels, self._level_errors = np.full((2, len(within)), -np.inf)
        if np.isfinite(sprt.noise) and len(pool):
            self._levels, self._level_errors = self._smoothed()

    def _noise_at(self, levels: np.ndarray) -> np.ndarray:
        return np.maximum(self._sprt.fit.noise_at(levels), 1e-9 * self._sprt.margin)

    def _smoothed(self) -> tuple[np.ndarray, np.ndarray]:
        """Each tile's level, and its standard error."""
        tiles = self._tiles
        weights = np.minimum(tiles.count, np.median(tiles.count))[tiles.neighbours] * (
            _NEIGHBOUR_WEIGHT * (tiles.neighbours >= 0))
        total = tiles.count + weights.sum(axis=1)
        pull = (weights * (tiles.mean[tiles.neighbours] - tiles.mean[:, None])).sum(axis=1) / total
        shrinking = np.sqrt(1 + (weights ** 2 / tiles.count[tiles.neighbours]).sum(axis=1)
                            / tiles.count) * tiles.count / total
        leeway = SIGNIFICANT * self._errors
        return tiles.mean + np.clip(pull, -leeway, leeway), self._errors * shrinking

    def sites(self) -> Sites:
        sprt = self._sprt
        tiles = self._tiles
        levels = self._levels
        foot = sprt.threshold - _SLOPE * sprt.margin
        if not (levels > sprt.threshold).any():
            return Sites(self._with_exceedances([], [], np.full(len(levels), -1)))
        raised = levels > foot
        steps = tiles.steps(raised, self._separation)
        parts = np.where(raised, components(len(levels), *steps), -1)
        found: list[Site] = []
        tops: list[int] = []
        climbs = []
        passes = []
        for top, rise, clarity, saddle in zip(*(column.tolist() for column in summits(
                steps, levels, self._level_errors, raised)), strict=True):
            if levels[top] <= sprt.threshold:
                break
            metres = distances(tiles.points, tiles.points[top])
            alone = levels[top] >= levels[metres <= self._separation].max()
            if (metres[tops] <= self._separation).any() or not (alone or clarity >= SIGNIFICANT):
                continue
            place = self._place_in(top)
            climbs.append(place)
            if clarity >= _DISTINCT_ALONE and rise >= TOLERANCE * (levels[top] - foot):
                tops.append(top)
                found.append(self._site(place))
            else:
                # The dip may lie on unread floor that the step across the pass has skipped.
                low, high = tiles.points[saddle]
                skips = math.dist(low, high) > 1.5 * tiles.size
                x, y = ((low + high) / 2 if skips else low).tolist()
                passes.append((place, (x, y)))
        for top in self._tops_behind_walls(steps, raised, tops):
            tops.append(top)
            found.append(self._site(self._place_in(top)))
        hot = [parts[top] for top, site in zip(tops, found, strict=True) if site.proven]
        return Sites(self._with_exceedances(found, parts[tops].tolist(), parts), climbs, passes,
                     tiles.points[np.isin(parts, hot)])

    def _tops_behind_walls(self, steps: np.ndarray, raised: np.ndarray,
                           tops: list[int]) -> Iterator[int]:
        """The tops that a wall parts from the `tops` near them, and that fall toward those.

        A field that only shines through the wall, as radiation does, is highest beside it.
        """
        tiles = self._tiles
        points = places(self._pool)
        open_steps = steps[:, self._in_sight(*tiles.points[steps])]
        for top in summits(open_steps, tiles.mean, self._errors, raised).arms.tolist():
            near = tiles.points[tops][distances(tiles.points[tops], tiles.points[top])
                                      <= 2 * self._separation]
            if (tiles.mean[top] <= self._sprt.threshold or not len(near)
                    or self._in_sight(near, tiles.points[[top] * len(near)]).any()):
                continue
            place = self._place_in(top)
            other = near[distances(near, place).argmin()]
            metres = distances(points, place)
            nearer = distances(points, other) < math.dist(place, other) - SIDE
            level, error = self._mean(self._pool[metres <= SPOT])
            between, its_error = self._mean(self._pool[nearer & (metres <= tiles.size)])
            if level - between > SIGNIFICANT * math.hypot(error, its_error):
                yield top

    def _in_sight(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return self._sight.joins(starts, ends) if self._sight else np.ones(len(starts), bool)

    def _place_in(self, tile: int) -> Point:
        """Where in a tile to look: the square whose mean has the highest lower confidence bound.

        A robot that stands there narrows that bound, so the choice tends to stay the same.
        """
        squares = self._tiles.squares[self._tiles.index == tile]
        noise = self._errors[tile] * self._tiles.count[tile] ** 0.5
        lows = squares['mean'] - SIGNIFICANT * noise / np.sqrt(squares['count'])
        best = squares[lows.argmax()]
        return float(best['x']), float(best['y'])

    def _with_exceedances(self, found: list[Site], their_parts: list[int],
                          parts: np.ndarray) -> list[Site]:
        """Give each high square to a site near it, or to the hot spot on whose high ground it lies.

        The others make sites of their own.
        """
        exceeding = self._exceeding
        points = top_places(exceeding)
        tiles = self._tiles.at(places(exceeding))
        owners = np.full(len(exceeding), -1)
        levels = np.r_[self._levels, -np.inf][tiles]
        fit = self._sprt.fit
        # On a slope, noise explains as much above the slope's level as above the background's.
        high = (levels > self._sprt.threshold - self._sprt.margin / 2) | (
            exceeding['peak'] - levels < fit.highest - fit.background)
        if found and len(exceeding):
            metres = np.linalg.norm(points[:, None] - [site.place for site in found], axis=2)
            joined = (high[:, None] & (np.r_[parts, -1][tiles][:, None] == their_parts)
                      & [site.proven for site in found])
            metres[~joined & (metres > [self._reach(site) for site in found])] = np.inf
            owners = np.where(np.isfinite(metres.min(axis=1)), metres.argmin(axis=1), -1)
        while len(left := np.flatnonzero(owners < 0)):
            site = self._site_of(exceeding[left], points[left])
            found.append(site)
            near = distances(points[left], site.place) <= self._reach(site)
            owners[left[near]] = len(found) - 1
        return self._joined_off_scale([replace(site, exceeding=exceeding[owners == index])
                                       for index, site in enumerate(found)])

    def _joined_off_scale(self, found: list[Site]) -> list[Site]:
        """Floor that is off the scale shows no top, so each piece of it is one hot spot, which is
        put in its middle."""
        pegged = [site for site in found if site.proven
                  and _pulls(site.exceeding[beyond_range(site.exceeding)]) >= WITNESSES]
        if not pegged:
            return found
        squares = np.concatenate([site.exceeding for site in pegged])
        owners = np.repeat(range(len(pegged)), [len(site.exceeding) for site in pegged])
        points = places(squares)
        off_scale = np.flatnonzero(beyond_range(squares))
        a, b = off_scale[cKDTree(points[off_scale]).query_pairs(
            self._separation, output_type='ndarray').T]
        links = owners[a] != owners[b]
        links[links] = self._in_sight(points[a[links]], points[b[links]])
        pieces = components(len(pegged), owners[a[links]], owners[b[links]])[owners]
        found = [site for site in found if site not in pegged]
        for piece in np.unique(pieces):
            own = squares[pieces == piece]
            middle = places(own[beyond_range(own)]).mean(axis=0)
            own = own[np.lexsort((distances(places(own), middle), own['stray'], -own['top']))]
            found.append(Site(own[['x', 'y']][0].item(), float(own['peak'][0]), 0.0, 1.0,
                              proven=True, seen=bool(_of_this_round(own).any()), exceeding=own,
                              off_scale=True))
        return found

    def _site_of(self, high: np.ndarray, points: np.ndarray) -> Site:
        """A site at the highest of these squares, unless a look close by has proven a hot spot.

        One more high reading must not turn a hot spot back into an open exceedance.
        """
        near = distances(points, points[0]) <= self._separation / 2
        first, looked_at = (self._site((points.item(at, 0), points.item(at, 1)))
                            for at in (0, int((high['overs'] * near).argmax())))
        if looked_at.proven and not first.proven:
            return looked_at
        if np.isinf(first.error):  # No reading there can be trusted, so it has no mean.
            value = float(readings_of(high)[0])
            return replace(first, value=value, error=float(self._noise_at(np.array(value))))
        return first

    def _reach(self, site: Site) -> float:
        return self._separation if site.proven else self._separation / 2

    def _site(self, place: Point) -> Site:
        threshold = self._sprt.threshold
        size = self._tiles.size
        metres = distances(places(self._pool), place)
        discs = [self._pool[metres <= radius]
                 for radius in (SPOT, max(SPOT, _DISCS[0] * size), _DISCS[1] * size)]
        recent = discs[0][_of_this_round(discs[0])]
        # A leak may have begun or ended between two visits, so each can prove it alone.
        visits = grouped(discs[0]['origin'], _of_this_round(discs[0]))
        alone = [discs[0][visits == visit] for visit in np.unique(visits)]
        tried = [*discs, *alone] if len(alone) > 1 else discs
        proof = max(tried, key=self._errors_above)
        sureness = self._errors_above(proof)
        chance = self._chance_of_whiffs(recent, self._pool[metres > self._separation])
        whiffs = chance <= _WHIFF_CHANCE
        seen = whiffs or (_pulls(recent) >= WITNESSES and self._mean(recent)[0] > threshold)
        proven = whiffs or sureness > _PROOF
        value, error = self._mean(recent if seen else discs[0])
        if sureness > _PROOF and value - threshold < _PROOF * error:
            value, error = self._mean(proof)
        passes = float(ndtr((value - threshold) / error)) if np.isfinite(error) else 0.5
        # A proof that barely holds would come and go with each new estimate of the noise.
        firm = whiffs or sureness * (1 - LEEWAY) > _PROOF
        return Site(place, value, error, max(passes, 1 - chance) if whiffs else passes, proven,
                    firm and seen, self._exceeding[:0])

    def _mean(self, squares: np.ndarray) -> tuple[float, float]:
        """The mean of these squares' readings, and its standard error."""
        counts = counts_of(squares)
        if not len(counts):
            return self._sprt.threshold, np.inf
        mean = counts @ squares['mean'] / counts.sum()
        within = (counts - 1) @ squares['scatter'].astype(float) ** 2 / max((counts - 1).sum(), 1)
        noise = float(within) ** 0.5
        usual = float(self._noise_at(mean))
        # A leak that began between two visits inflates the usual noise at its level.
        if (counts - 1).sum() >= FEWEST_PULLS and noise:
            usual = min(usual, _MOST_SHARED * noise)
        noise = max(noise, usual)
        return float(mean), noise / float(counts.sum()) ** 0.5

    def _errors_above(self, squares: np.ndarray) -> float:
        """The z-score by which the mean of these squares passes the threshold.

        It is 0 unless the readings were high for several pulls, which is longer than a glitch
        lasts.
        """
        threshold = self._sprt.threshold
        pegged = _pulls(squares[beyond_range(squares) & (squares['mean'] >= threshold)])
        if pegged >= max(WITNESSES, _PEGGED * _pulls(squares)):
            return np.inf
        if _pulls(squares[squares['mean'] > threshold]) < WITNESSES:
            return 0.0
        mean, error = self._mean(squares)
        return (mean - threshold) / error

    def _chance_of_whiffs(self, here: np.ndarray, elsewhere: np.ndarray) -> float:
        """The Poisson p-value of the number of high readings `here`, at their rate `elsewhere`."""
        whiffs = float(here['overs'].sum())
        if whiffs < WITNESSES:
            return 1.0
        # A steady field that lies at the threshold also passes it again and again.
        fit = self._sprt.fit
        mean, _ = self._mean(here)
        growth = max(1, mean / fit.background) if fit.step and fit.background > 0 else 1
        if here['peak'].max() - mean <= growth ** 0.5 * (fit.highest - fit.background):
            return 1.0
        rate = (float(elsewhere['overs'].sum()) + 0.5) / (_pulls(elsewhere) + 1)
        # The first whiff is no evidence, since the place was chosen because of it.
        return float(pdtrc(whiffs - 2, rate * _pulls(here)))


def _of_this_round(squares: np.ndarray) -> np.ndarray:
    return (squares['age'] == 0) & is_sound(squares)


def _higher_round(squares: np.ndarray, exceeding: np.ndarray, size: float) -> np.ndarray:
    """In each tile with an exceedance, keep either this round's squares or the earlier ones.

    A leak may have begun or ended in between. The mean of both would then be of neither time, and
    the top of the hot spot would wander as the robot read its slopes again.
    """
    recent = _of_this_round(squares)
    if recent.all() or not recent.any():
        return squares
    tiles = Tiles(squares, size)
    new, old = (np.divide(tiles.total(counts * squares['mean']), tiles.total(counts),
                          out=np.full(len(tiles.count), -np.inf), where=tiles.total(counts) > 0)
                for counts in (squares['count'] * recent, squares['count'] * ~recent))
    return squares[(tiles.total(exceeding) == 0)[tiles.index]
                   | ((new >= old)[tiles.index] == recent)]


def _pulls(squares: np.ndarray) -> float:
    return round(float(squares['pulls'].sum(dtype=float)), 3)


def connected_reach(site: Site, gap: float, most: float) -> float:
    """The radius round a site of the high readings that are linked to it by steps up to `gap`.

    It stops short of any other high reading, and is at most `most`. All are in metres.
    """
    points = np.r_[[site.place], places(site.exceeding)]
    near = cKDTree(points).query_pairs(gap, output_type='ndarray')
    parts = components(len(points), *near.T)
    metres = distances(points, site.place)
    apart = metres[parts != parts[0]].min(initial=np.inf)
    return float(min(most, metres[parts == parts[0]].max() + SPOT, apart - SPOT))
