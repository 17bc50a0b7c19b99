"""The places that a claim names, each once, with one position and one level."""

import math
from typing import NamedTuple

from .._mission.events import BestSpot, Claim, Source
from .._mission.reasons import Conclusion
from .._mission.searches.riders import FIRST_SENSOR
from .._mission.settings import MissionSettings
from .marks import OF_A_PATCH, Mark
from .phrasing import Phrasing
from .standing import Standpoint
from .wording import percent, sentence


class Entry(NamedTuple):
    """A place in the list."""

    mark: Mark
    level: str
    note: str = ''
    channel: str = ''


def is_likely(source: Source) -> bool:
    """One that is not is only the best guess so far."""
    return source.probability >= 0.5


def peaks(claim: Claim, best: BestSpot | None, words: Phrasing) -> list[Entry]:
    """The first of the claim's peaks is the best spot itself."""
    if best is None or claim.flat:
        return []
    name = 'peak' if words.most == 'highest' else 'dip'
    return [Entry(Mark('best', best.point, 'Best spot'), words.of_spot(best),
                  f'The chance that it is the {words.most} is {percent(best.probability)}.'),
            *(Entry(Mark('peak', spot.point, f'{sentence(name)} {number}'), words.of_spot(spot),
                    f'The chance that it is a {name} of its own is {percent(spot.probability)}.')
              for number, spot in enumerate(claim.hotspots[1:], 2))]


def beyond_the_threshold(claim: Claim, settings: MissionSettings, words: Phrasing) -> list[Entry]:
    """The claim lists a hot spot's highest reading as an exceedance too, and the place of an open
    exceedance as undecided too."""
    opened = [each for each in claim.exceedances if each.state == 'open']
    undecided = [spot for spot in claim.undecided if all(
        math.dist(spot.point, each.point) > settings.separation for each in opened)]
    chance = f'The chance that it is {words.side} the threshold is {{}}.'.format
    return [
        *(Entry(Mark('spot', spot.point, words.plain(f'Hot spot {number}')), words.of_spot(spot),
                chance(percent(spot.probability)))
          for number, spot in enumerate(claim.hotspots, 1)),
        *(Entry(Mark('exceedance', each.point, f'Exceedance {number}'),
                words.bounded(each.value, each.bound), 'It is open: measure there again.')
          for number, each in enumerate(opened, 1)),
        *(Entry(Mark('undecided', spot.point, f'Undecided {number}'), words.of_spot(spot),
                chance(percent(spot.probability))) for number, spot in enumerate(undecided, 1)),
        *(Entry(Mark('refuted', each.point, f'Refuted {number}'), words.as_reading(each.value),
                'A longer look found nothing there.')
          for number, each in enumerate(claim.refuted, 1))]


def source_place(number: int, source: Source, words: Phrasing) -> Entry:
    return Entry(
        Mark('source', source.point, f'Source {number}', source.radius),
        f'{words.interval(source.strength, source.low, source.high)} at 1 m',
        f'It lies within {words.as_radius(source.radius)} m. The chance that it exists is '
        f'{percent(source.probability)}.')


def stand_place(number: int, stand: Standpoint, words: Phrasing) -> Entry:
    cover = stand.cover and f', {stand.cover}'
    return Entry(Mark('stand', stand.point, f'Standpoint {number}'),
                 f'{words.interval(*stand.reading)} expected' if stand.reading else 'not known',
                 words.plain(f'It is the nearest place to stand. Source {number} lies {stand.way}'
                             f'{cover}.'))


def with_riders(places: list[Entry], claim: Claim, phrasings: dict[str, Phrasing]) -> list[Entry]:
    """Add what any search may name: changes, readings beyond a channel's limit, and alarms.

    A change at a place that is listed already is a note of that place.
    """
    first = phrasings['']
    places = list(places)
    for number, change in enumerate(claim.changes, 1):
        words = phrasings.get(change.channel, first)
        note = (f'The {words.sensor} has changed from {words.as_reading(change.before)}, within '
                f'{words.as_radius(change.radius)} m.')
        same = [index for index, place in enumerate(places) if not change.channel
                and place.mark.kind in OF_A_PATCH
                and math.dist(place.mark.point, change.point) <= change.radius]
        if same:
            places[same[0]] = places[same[0]]._replace(note=f'{places[same[0]].note} {note}')
        else:
            places.append(Entry(Mark('change', change.point, f'Change {number}', change.radius),
                                words.of_spot(change), note, change.channel))
    over = [each.facts for each in claim.remarks if each.reason is Conclusion.OVER_LIMIT]
    places += [Entry(Mark('exceedance', facts['place'], f'Beyond limit {number}'),
                     first.as_amount(facts['reading']),
                     'The limit is {} for {name}.'.format(first.as_amount(facts['limit']), **facts),
                     '' if facts['name'] == FIRST_SENSOR else facts['name'])
               for number, facts in enumerate(over, 1)]
    alarms = {spot.point for spot in claim.alarms}
    return [place._replace(note=f'Alarm. {place.note}') if tuple(place.mark.point) in alarms
            else place for place in places]
