"""The search for hot spots, and what its all-clear is worth."""

from dataclasses import replace
from functools import partial

import numpy as np
from common import FIRST_SEED, cases, patches, share, started, table, to_its_end
from scipy.spatial.distance import pdist
from support import failing

from forage_bandit._maps.grid import to_world
from forage_bandit._maps.sight import Sight
from forage_bandit._mission.searches.areas import PlaceStatus
from forage_bandit._mission.searches.threshold.assessment import Assessment
from forage_bandit._mission.settings import MissionSettings
from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.floors import team_starts
from forage_bandit._sim.in_memory import InMemoryRun
from forage_bandit._sim.kinds import KINDS
from forage_bandit._sim.survey import make_field
from forage_bandit._sim.timed import TICK

RADIUS = 1.5
BARELY = 1.1
# The background and the threshold of each sensor.
LEVELS = {'gas': ('Gaussian noise', 0.0, 0.3), 'geiger': ('Geiger counter', 20.0, 32.0),
          'mox': ('slow gas sensor', 0.0, 2.0)}
FAILURES = {failing.ceiling: 'clips under the threshold', failing.unit: 'changes its unit',
            failing.fold_back: 'reads less again above its range',
            failing.drift: 'has a zero that falls', failing.decay: 'loses its gain',
            failing.poison: 'is poisoned by the gas', failing.freeze: 'freezes',
            failing.lag: 'lags by 2 to 60 s, and the lag is not declared'}


def _discs(kind, height, case):
    """Three discs lie on the floor. One is missed if all the floor round it is called clear."""
    floor = patches(case[0])
    _, background, threshold = LEVELS[kind]
    rng = np.random.default_rng([case[1], 5])
    places = np.column_stack(to_world(floor.grid, *np.nonzero(floor.raster() >= 0)))
    discs = rng.choice(places, 3)
    while pdist(discs).min() < 7:
        discs = rng.choice(places, 3)
    sight = Sight(floor.grid, ~floor.free)
    instrument = KINDS[kind].instrument(rng, TICK, KINDS[kind].noise_std)
    # Whiffs and lag bias the mean reading, so the threshold is measured, as a user would do.
    limit = np.mean([instrument(threshold, (0, 0)) for _ in range(20_000)])
    instrument = KINDS[kind].instrument(rng, TICK, KINDS[kind].noise_std)  # It has met no gas.
    run = started(case, FieldSettings(field=kind), threshold=float(limit), end_action='stay')

    def sensor(point, _):
        near = discs[np.hypot(*(discs - point).T) <= RADIUS]
        inside = len(near) and sight.joins(near, np.broadcast_to(point, near.shape)).any()
        return instrument(background + (threshold - background) * height * inside, point)

    run.sensor = sensor
    status = to_its_end(run)
    now = run.mission._knowledge.now
    evidence = now.log.evidence()
    statuses = Assessment(evidence, now.floor, now.settings).probe_statuses(evidence.usable)
    flagged = np.r_[now.patches.probes.points[statuses != PlaceStatus.CLEAR],
                    np.reshape([(spot['x'], spot['y']) for spot in status['hotspots']], (-1, 2))]
    return [not (np.hypot(*(flagged - disc).T) <= RADIUS).any() for disc in discs], status


def hardest_spots(pool):
    rows = []
    for kind, (label, *_) in LEVELS.items():
        hot = pool.map(partial(_discs, kind, BARELY), cases(8))
        empty = [status for _, status in pool.map(partial(_discs, kind, 0.0), cases(4))]
        rows.append([label, share(each for missed, _ in hot for each in missed),
                     share(status['verdict'] == 'clear' for status in empty),
                     f'{np.mean([status["duration"] for status in empty]) / 60:.1f}'])
    return table(['sensor', 'discs missed', 'empty floors called clear',
                  'minutes for an empty floor'], rows)


def _is_clear(family, top, seed):
    return failing.sweep(seed, family, top)['verdict'] == 'clear'


def failing_sensors(pool):
    def clear(family, top=None):
        return share(pool.map(partial(_is_clear, family, top), range(FIRST_SEED, FIRST_SEED + 25)))

    return table(['the sensor', 'all-clears'], [
        *([label, clear(family)] for family, label in FAILURES.items()),
        ['is sound, and the floor has no hot spot', clear(failing.sound, 0)]])


def _team(count, case):
    name, seed = case
    floor = patches(name)
    runs = [InMemoryRun(MissionSettings(team='t', robot_name=f'r{index}', seed=index,
                                        threshold=0.35, end_action='stay'),
                        floor.grid, FieldSettings(seed=seed), start, TICK, scored=False)
            for index, start in enumerate(team_starts(floor, (), seed, count))]
    rng = np.random.default_rng(seed)
    for run in runs:
        run.sensor = run.field.sensor(rng, TICK)
    sent = 0
    while runs[0].time < 3600 and (runs[0].time % 5 or any(
            run.mission.status()['state'] != 'finished' for run in runs)):
        for run in runs:
            run.step()
            for message in run.mission.take_messages():
                sent += len(message)
                for other in runs:
                    if other is not run and rng.random() >= 0.2:
                        other.mission.on_message(message, run.time)
    return runs[0].time / 60, sent / count / runs[0].time


def teams(pool):
    rows = []
    for count in (1, 2, 4):
        minutes, traffic = np.mean(list(pool.map(partial(_team, count), cases(4))), axis=0)
        rows.append([count, f'{minutes:.1f}', f'{traffic:.0f}'])
    return table(['robots', 'minutes until all have finished', 'bytes a second from each'], rows)


def _alarm(case):
    field = FieldSettings(source_count=0)
    run = started(case, field, threshold=0.35, patrol=True)
    false = False
    while run.time < 1200:
        run.step()
        false |= run.time % 10 == 0 and bool(run.mission.status()['alarms'])
    leak = (*np.random.default_rng(case[1]).choice(patches(case[0]).waypoints).tolist(), 1.0, 1.5)
    run.sensor = make_field(replace(field, sources=leak, source_count=1),
                            patches(case[0])).sensor(run.rng, TICK)
    while run.time < 3600 and (run.time % 5 or not run.mission.status()['alarms']):
        run.step()
    return run.time / 60 - 20, false


def patrols(pool):
    delays, false = np.transpose(list(pool.map(_alarm, cases(8))))
    return table(['patrols with a false alarm', 'mean minutes until the alarm', 'longest'],
                 [[share(false), f'{delays.mean():.1f}', f'{delays.max():.1f}']])
