"""Whether the stated confidence of an all-clear holds for the hardest sources that it covers.

    python benchmarks/hotspots.py [MAP.yaml] [--runs N]

A `disc` is barely above the threshold out to hotspot_radius, and at the background beyond. A `dome`
falls smoothly, through the threshold at that radius. Three lie at random places of the floor. One
is missed if all within the radius of its middle is called clear.
"""

import os

os.environ['OPENBLAS_NUM_THREADS'] = '1'

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np
from scipy.spatial.distance import pdist

from forage_bandit._maps.grid import to_world
from forage_bandit._maps.sight import Sight
from forage_bandit._mission.floor.patch_map import cut
from forage_bandit._mission.searches.areas import PlaceStatus
from forage_bandit._mission.searches.threshold.assessment import Assessment
from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.floors import sim_floor
from forage_bandit._sim.kinds import KINDS
from forage_bandit._sim.timed import TICK, TimedComparison

RADIUS, BARELY, SOURCES, APART = 1.5, 1.1, 3, 7.0
LEVELS = {'gas': (0.0, 0.3), 'geiger': (20.0, 32.0), 'mox': (0.0, 2.0)}  # background, threshold


@cache
def floor(path):
    patches = cut(sim_floor(path), FieldSettings())
    return patches, np.column_stack(to_world(patches.grid, *np.nonzero(patches.raster() >= 0)))


def scatter(places, rng, count):
    while True:
        sources = rng.choice(places, count)
        if pdist(sources).min() >= APART:
            return sources


def sweep(path, kind, shape, seed):
    (patches, places), (background, threshold) = floor(path), LEVELS[kind]
    rng, model = np.random.default_rng([seed, 5]), KINDS[kind]
    sources, sight = scatter(places, rng, SOURCES), Sight(patches.grid, ~patches.free)
    instrument = model.instrument(rng, TICK, model.noise_std)
    # Whiffs and lag bias the mean reading, so the threshold is measured, as a user would.
    limit = np.mean([instrument(threshold, (0, 0)) for _ in range(20_000)])
    run = TimedComparison(patches, FieldSettings(field=kind), 0).start(
        seed, threshold=float(limit), hotspot_radius=RADIUS)

    def sensor(point, _):
        radii = np.hypot(*(sources - point).T) / RADIUS
        shares = BARELY * (BARELY ** -radii ** 2 if shape == 'dome'
                           else (radii <= 1) * (shape == 'disc'))
        if shares.max() > 0.01:
            shares = shares * sight.joins(sources, np.broadcast_to(point, sources.shape))
        return instrument(background + (threshold - background) * shares.max(), point)

    run.sensor = sensor
    while run.time < 7200 and run.mission.status()['state'] not in ('returning', 'finished'):
        run.step()
    status, now = run.mission.status(), run.mission._knowledge.now
    state = Assessment(now.log.evidence(), now.floor, now.settings)
    flagged = np.r_[state.floor.patches.probes.points[state.probe_statuses != PlaceStatus.CLEAR],
                    np.reshape([(spot['x'], spot['y']) for spot in status['hotspots']], (-1, 2))]
    missed = sum(not (np.hypot(*(flagged - source).T) <= RADIUS).any() for source in sources)
    return missed, len(status['hotspots']), status['verdict'] == 'clear', run.time / 60


if __name__ == '__main__':
    parser = argparse.ArgumentParser()
    parser.add_argument('map', nargs='?', default='')
    parser.add_argument('--runs', type=int, default=20)
    parser.add_argument('--jobs', type=int)
    options = parser.parse_args()
    with ProcessPoolExecutor(options.jobs) as pool:
        for sensor_kind in LEVELS:
            for form, runs in (('none', options.runs // 2), ('disc', options.runs),
                               ('dome', options.runs // 4)):
                lost, spots, clear, minutes = np.transpose(list(pool.map(
                    partial(sweep, options.map, sensor_kind, form), range(runs))))
                print(f'{sensor_kind} {form}: '
                      + f'{lost.sum():.0f} of {SOURCES * runs} missed, ' * (form != 'none')
                      + f'{spots.sum():.0f} hot spots, {clear.sum():.0f} of {runs} runs clear, '
                      f'{minutes.mean():.1f} minutes', flush=True)
