"""Where the minutes of a search for the peak go, beside the shortest tour that gives its guarantee.

    python benchmarks/minutes.py [MAP.yaml...] [--seeds N]

That tour is planned with hindsight: it knows the peak, its width and the smooth field.
"""

import argparse
import math
from concurrent.futures import ProcessPoolExecutor
from functools import cache, reduce
from itertools import pairwise, product
from operator import or_

import numpy as np
from missions import SENSORS, comparison
from scipy.sparse import csgraph

from forage_bandit._bandits.beliefs.footprints import REACH
from forage_bandit._bandits.policies.goals import NEARBY
from forage_bandit._sim.timed import TICK, at_peak

SPEED = 30  # Metres a minute.
MOST_MINUTES = 30
MOVES = 60_000


def shortest_tour(now, start, rng):
    """The metres from the start to the best patch past every doubt, by simulated annealing."""
    outlook, patches = now.outlook, now.patches
    outlook.hiding = np.ones_like(outlook.hiding)  # This takes the floor to be unread.
    doubts = np.flatnonzero(outlook.among & (patches.hops_from(outlook.best) > NEARBY))
    reach = np.full(patches.count, -1)
    reach[doubts] = outlook.clearing_reach(doubts, 0)
    covers = patches.arms.footprints.covers(np.full(patches.count, REACH), reach)
    masks = [sum(1 << each for each in row) for row in covers.tolil().rows]
    lengths, before = csgraph.dijkstra(patches.arms.ways, return_predecessors=True)

    @cache
    def passed(first, last):
        return masks[last] | (0 if first == last else passed(first, before[first, last]))

    def cost(stops):
        legs = list(pairwise([start, *stops, outlook.best]))
        cleared = reduce(or_, (passed(*leg) for leg in legs)).bit_count()
        return sum(lengths[leg] for leg in legs) + 3 * (len(doubts) - cleared)

    def varied(stops):
        i, j = sorted(rng.integers(len(stops) + 1, size=2))
        near = [int(rng.choice(patches.neighbours(each))) for each in stops[i:i + 1]]
        return (stops[:i] + stops[i + 1:], stops[:i] + near + stops[i + 1:],
                stops[:i] + stops[i:j][::-1] + stops[j:],
                [*stops[:i], int(rng.choice(doubts)), *stops[i:]])[rng.integers(4)]

    stops, length = [], cost([])
    for heat in np.geomspace(5, 0.1, MOVES):
        other = varied(stops)
        if (other_length := cost(other)) < length + heat * rng.exponential():
            stops, length = other, other_length
    return length * now.settings.patch_size


def minutes(case):
    """Those away from the peak until its first sight, in the check, and on the way back."""
    path, kind, seed = case
    timed = comparison(path, kind)
    run, trail, last_unchecked = timed.start(seed), [], 0
    while run.time < 60 * MOST_MINUTES:
        run.step()
        trail.append(run.robot.pose.point)
        if len(trail) % 10 == 0:
            now = run.mission._knowledge.now
            last_unchecked = len(trail) if np.isinf(now.outlook.ruled_out) else last_unchecked
            there = at_peak(run.field, timed.patches.waypoints, trail[-1])[0]
            if there and run.mission.status()['verdict'] == 'found':
                break
    else:
        return [math.nan] * 4
    away = ~at_peak(run.field, timed.patches.waypoints, trail) * TICK / 60
    first = int(away.argmin())
    checked = max(first, last_unchecked)
    metres = shortest_tour(now, now.patches.closest(trail[0]), np.random.default_rng(seed))
    return away[:first].sum(), away[first:checked].sum(), away[checked:].sum(), metres / SPEED


if __name__ == '__main__':
    parser = argparse.ArgumentParser()
    parser.add_argument('maps', nargs='*', default=[''])
    parser.add_argument('--seeds', type=int, default=4)
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        for path in options.maps:
            cases = product([path], SENSORS, range(300, 300 + options.seeds))
            results = np.array(list(pool.map(minutes, cases)))
            sight, check, back, least = np.nanmean(results, axis=0)
            print(f'{path or "demo"}: {np.isfinite(results[:, 0]).sum()} of {len(results)} found; '
                  f'first sight {sight:.1f}, check {check:.1f}, way back {back:.1f}; the shortest '
                  f'tour {least:.1f}', flush=True)
