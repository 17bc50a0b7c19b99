"""The answer beside the truth, which only a simulation's log holds."""

import math

import numpy as np

from .._bandits.beliefs.outlook import TOLERANCE
from .._checks import Point
from .._mission.arrays import distances
from .._mission.searches.areas import PlaceStatus
from .marks import Mark
from .places import is_likely
from .replay import Replay
from .story import Story
from .wording import percent


def true_marks(replay: Replay) -> list[Mark]:
    if replay.settings.source_kind:
        return [Mark('true', place, 'True source') for place in _true_sources(replay) or ()]
    peak = _true_peak(replay) if replay.search.names_the_best else None
    return [Mark('true', peak, 'True peak')] if peak else []


def _true_sources(replay: Replay) -> list[Point] | None:
    return next((track.latest['truth'].get('sources') for track in replay.tracks
                 if 'truth' in track.latest), None)


def _true_peak(replay: Replay) -> Point | None:
    if replay.truth is None or not np.ptp(replay.truth):
        return None
    return replay.patches.waypoint(int((replay.settings.sign * replay.truth).argmax()))


def against_the_truth(story: Story) -> tuple[bool, str] | None:
    """Whether the answer holds, and a sentence that says how far."""
    replay = story.replay
    if replay.truth is None:
        return None
    truth = replay.settings.sign * replay.truth
    sources = _true_sources(replay)
    holds, words = True, ''
    if replay.settings.maps:
        field = replay.field()
        held = (field.lows <= replay.truth) & (replay.truth <= field.highs)
        words = (f'the true field lies within the 95% interval on '
                 f'{percent(np.average(held, weights=replay.patches.areas))} of the floor')
    elif replay.settings.threshold is not None:
        holds, words = _of_a_sweep(story, truth)
    elif replay.search.names_the_best:
        holds, words = _of_a_peak(story, truth)
    if holds and sources is not None and replay.settings.source_kind:
        holds, words = _of_sources(story, sources)
    opening = 'This is a simulation' if holds else 'The simulation shows a miss'
    return holds, story.words.plain(f'{opening}{words and ": "}{words}.')


def _of_a_peak(story: Story, truth: np.ndarray) -> tuple[bool, str]:
    replay = story.replay
    peak = _true_peak(replay)
    if peak is None or replay.best is None:
        return True, ''
    metres = math.dist(peak, replay.best.point)
    shortfall = truth.max() - truth[replay.patches.closest(replay.best.point)]
    return (metres <= replay.settings.radius
            or shortfall <= TOLERANCE * (truth.max() - truth.mean()),
            f'the true peak is at {story.words.as_place(peak)}, {metres:.1f} m from this answer')


def _of_a_sweep(story: Story, truth: np.ndarray) -> tuple[bool, str]:
    replay = story.replay
    settings = replay.settings
    missed = (truth > settings.limit) & (replay.kinds == PlaceStatus.CLEAR)
    for spot in replay.claim.hotspots:
        missed &= distances(replay.patches.waypoints, spot.point) > 2 * settings.radius
    if not missed.any():
        return True, 'no hot spot lies on floor that is called clear'
    worst = replay.patches.waypoint(int(np.where(missed, truth, -np.inf).argmax()))
    return False, (f'the true field is {story.words.side} the threshold at '
                   f'{story.words.as_place(worst)}, on floor that is called clear')


def _of_sources(story: Story, places: list[Point]) -> tuple[bool, str]:
    """A source that is not listed may be weaker than any that the claim rules out."""
    listed = story.claim.sources
    if not places:
        return not any(map(is_likely, listed)), 'there is no true source'
    clauses = []
    article = 'a' if len(places) > 1 else 'the'
    for place in places:
        clause = f'{article} true source is at {story.words.as_place(place)}'
        metres, number = min(((math.dist(place, each.point), number)
                              for number, each in enumerate(listed, 1)), default=(0, 0))
        clauses.append(f'{clause}, {metres:.2f} m from source {number}' if listed else clause)
    holds = all(distances(np.array(places), each.point).min() <= each.radius for each in listed)
    return holds, '; '.join(clauses)
