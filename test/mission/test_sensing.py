import numpy as np
import pytest

from forage_bandit._mission.inputs.sampler import Sampler
from forage_bandit._mission.settings import MissionSettings


def drive(rate, delay=0.0, speed=0.25, seconds=40, **settings):
    """Along x, through patches a metre long, reading the number of the patch."""
    sampler, pulls = Sampler(MissionSettings(**settings)), []
    stamps = list(np.arange(0.0005, seconds, 1 / rate))[::-1]
    for now in np.arange(0, seconds + 8, 0.1):
        sampler.track.add(now, (speed * now, 0.0))
        while stamps and stamps[-1] + delay <= now:
            sampler.add(int(speed * stamps[-1]), stamps.pop(), delay)
        pulls += [batch.summary(sampler.settings)
                  for batch in sampler.batches(now, lambda at: int(at[0]))]
    return sampler, pulls


@pytest.mark.parametrize('rate', [0.2, 7, 1000])
@pytest.mark.parametrize('delay', [0, 3])
def test_every_reading_goes_to_the_patch_where_it_was_taken(rate, delay):
    _, pulls = drive(rate, delay)
    assert sum(pull.count for pull in pulls) == 40 * rate
    assert all(pull.value == pull.patch for pull in pulls)


@pytest.mark.parametrize('rate', [5, 100])
@pytest.mark.parametrize('delay', [0, 2, 4])
def test_a_pull_lasts_a_sample_period_whatever_the_rate(rate, delay):
    _, pulls = drive(rate, delay, speed=0, sample_period=2)
    assert [pull.count for pull in pulls] == [2 * rate] * 20


def test_readings_count_only_once_the_sensor_has_settled():
    sampler, pulls = drive(10, settle_time=3)
    assert sampler.dropped == {'settling': 300}
    assert all(pull.point[0] % 1 > 0.75 for pull in pulls)
