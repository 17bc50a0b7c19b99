"""`found` means that no better peak of the stated width can stand on floor that was not read."""

import math
import re

import pytest
from support import seeds
from support.floors import floor
from support.sensing import Sensing
from support.two_peaks import TwoPeaks

from forage_bandit._mission.events import State


def bell(place, middle, width):
    return 0.5 ** (2 * math.dist(place, middle) / width) ** 2


def stated_width(status):
    return float(re.search(r'no better peak (\S+) m wide', status['summary'])[1])


@pytest.mark.thorough
@pytest.mark.parametrize('seed', seeds(8, 2))
def test_no_found_passes_over_a_higher_peak_of_the_width_that_it_states(seed):
    field = TwoPeaks(seed)
    founds = list(field.founds(420))
    assert founds
    assert all(right or width > field.higher.width for _, width, right in founds)


@pytest.mark.parametrize('seed', seeds(4))
def test_a_corridor_is_read_to_its_end_and_its_noise_is_no_peak(seed):
    def level(at):
        return bell(at, (3, 0.6), 3) + 1.5 * bell(at, (37, 0.6), 3)

    trial = Sensing(lambda trial, at: trial.noisy(level(at)), seed, floor(40, 1.2),
                    start=(0.6, 0.6))
    for _ in range(24):
        trial.run(10)
        assert trial.status['verdict'] != 'found' or trial.best[0] > 35
    assert trial.status['verdict'] == 'found'
    assert [round(spot['x'] / 3) for spot in trial.status['hotspots']] == [12, 1]


@pytest.mark.parametrize('seed', seeds(4))
def test_a_flat_top_is_found(seed):
    def level(at):
        return min(1, 3 * bell(at, (5.5, 2.5), 3.8))

    trial = Sensing(lambda trial, at: trial.noisy(level(at)), seed, floor(8, 5), confidence=0.9)
    trial.until_in(State.FINISHED, seconds=400)
    assert (trial.status['verdict'], level(trial.best) > 0.9) == ('found', True)


@pytest.mark.parametrize('seed', seeds(3))
def test_a_given_width_is_kept_to_beside_a_broad_peak(seed):
    def level(at):
        return max(0.6 * bell(at, (3, 3), 7), bell(at, (12.5, 6.5), 1.6))

    trial = Sensing(lambda trial, at: trial.rng.normal(level(at), 0.05), seed, floor(14, 8),
                    peak_width=1.5, confidence=0.9)
    trial.until_in(State.FINISHED, seconds=900)
    assert math.dist(trial.best, (12.5, 6.5)) < 1
    assert stated_width(trial.status) <= 1.5
