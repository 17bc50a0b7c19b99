"""Whether the reading that a report expects at the nearest place to stand is the true one.

    python benchmarks/standpoints.py [FIRST_SEED]
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / 'test'))

from support.faults import Trial
from support.logs import Logged

from forage_bandit._report.replay import Replay
from forage_bandit._report.standing import stands_of
from forage_bandit._sim.demo import demo_floor
from forage_bandit._sim.fields import FieldSettings
from forage_bandit._storage.log_reader import read_log

RUNS = 20
SECONDS = 400


def run(kind, seed):
    """The true reading and the expected one with its interval, if a source is likely."""
    field = FieldSettings(field=kind, seed=seed)
    trial = Trial(demo_floor(), field, start=(1.5, 7.5), tick=0.5, seed=seed, **field.datasheet)
    with tempfile.TemporaryDirectory() as folder:
        logged = Logged(trial, Path(folder, 'run.jsonl'))
        trial.run(SECONDS)
        replay = Replay.of(read_log(logged.close()))
    for stand, source in zip(stands_of(replay), replay.claim.sources, strict=True):
        if stand.reading and source.probability >= 0.5:
            return trial.field.means(np.array([stand.point])).item(), *stand.reading
    return None


if __name__ == '__main__':
    first = int(sys.argv[1]) if sys.argv[1:] else 0
    for kind in ('drum', 'beacon', 'plume'):
        with ProcessPoolExecutor() as pool:
            rows = list(filter(None, pool.map(partial(run, kind), range(first, first + RUNS))))
        truth, value, low, high = np.transpose(rows)
        errors = abs(value - truth) if kind == 'beacon' else np.exp(abs(np.log(value / truth)))
        print(f'{kind}: {len(rows)} runs, the truth above the interval in {sum(truth > high)} and '
              f'below it in {sum(truth < low)}; the median error is {np.median(errors):.2g} '
              + ('dB' if kind == 'beacon' else 'times'), flush=True)
