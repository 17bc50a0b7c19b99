"""How often a `found` names the lesser of two peaks, though the higher has the stated width
or is as wide as the lesser."""

import os

os.environ['OPENBLAS_NUM_THREADS'] = '1'

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / 'test'))

from support.two_peaks import FLOORS, TwoPeaks

SECONDS = 360


def judged(seed):
    field = TwoPeaks(seed)
    founds = list(field.founds(SECONDS))
    wrong = [width for _, width, right in founds if not right]
    broken = any(min(width, field.lesser.width) <= field.higher.width for width in wrong)
    if broken:
        print(f'seed {seed}: {field.lesser} was named at a stated width of {min(wrong)}, '
              f'beside {field.higher}')
    time, width, right = founds[0] if founds else (np.nan, np.nan, True)
    return bool(founds), broken, bool(wrong), time / 60, width / (
        field.higher if right else field.lesser).width


if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--missions', type=int, default=200)
    parser.add_argument('--first-seed', type=int, default=6000)
    options = parser.parse_args()
    seeds = np.arange(options.missions) + options.first_seed
    with ProcessPoolExecutor() as pool:
        results = np.array(list(pool.map(judged, seeds.tolist())))
    floors = np.array(list(FLOORS))[seeds % len(FLOORS)]
    for name in (*FLOORS, 'all'):
        found, broken, wrong, minutes, widths = results[(floors == name) | (name == 'all')].T
        print(f'{name}: {found.sum():.0f} of {len(found)} found, after {np.nanmedian(minutes):.1f} '
              f'minutes; {wrong.sum():.0f} named the lesser peak, {broken.sum():.0f} against the '
              f'guarantee; the stated width was {np.nanmedian(widths):.2f} of the named peak\'s, '
              f'and over it in {np.sum(widths > 1)}')
