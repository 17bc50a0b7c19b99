"""Our map beside plain kriging, on Kolakowski's Bluetooth survey, with stretches of it held out.

    python benchmarks/kriging.py FOLDER   # with calibration_df.csv

Both map the patches from four fifths of the track, and each held-out reading is compared with its
patch. The rival has a Matern 3/2 kernel whose length, height and noise are fitted by likelihood.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist
from survey import save_flat

from forage_bandit._cli.main import main

FOLDS = 5
STRETCHES = 20
FITTED = 700  # The rival fits its kernel to so many readings, and then predicts from all.


def kriged(rows, wanted):
    mean = rows[:, 2].mean()

    def kernel(a, b, logs):
        scaled = cdist(a[:, :2], b[:, :2]) / np.exp(logs[0])
        return np.exp(logs[1]) * (1 + scaled) * np.exp(-scaled)

    def solved(some, logs):
        factor = cho_factor(kernel(some, some, logs) + np.exp(logs[2]) * np.eye(len(some)))
        return factor[0], cho_solve(factor, some[:, 2] - mean)

    def misfit(logs):
        some = rows[::1 + len(rows) // FITTED]
        factor, weights = solved(some, logs)
        return weights @ (some[:, 2] - mean) / 2 + np.log(factor.diagonal()).sum()

    logs = minimize(misfit, [0.5, 3.5, 3], method='L-BFGS-B').x
    return mean + kernel(wanted, rows, logs) @ solved(rows, logs)[1]


def ours(rows, floor, scratch):
    survey, table = Path(scratch, 'survey.csv'), Path(scratch, 'patches.csv')
    np.savetxt(survey, rows, delimiter=',', header='x,y,value', comments='')
    main(['report', str(survey), f'--map={floor}', f'--out={table}'])
    return np.genfromtxt(table, delimiter=',', skip_header=1)[:, :3]


if __name__ == '__main__':
    folder = Path(sys.argv[1])
    data = np.genfromtxt(folder / 'calibration_df.csv', delimiter=',', skip_header=1)
    errors = np.zeros((6, 2))
    with tempfile.TemporaryDirectory() as scratch:
        floor = save_flat(folder, scratch)
        for receiver, sums in enumerate(errors, 1):
            rows = data[:, [2, 4, 4 + receiver]]  # These are x, y and its signal.
            rows = rows[np.isfinite(rows).all(axis=1)]
            folds = np.arange(len(rows)) * STRETCHES // len(rows) % FOLDS
            for fold in range(FOLDS):
                patches = ours(rows[folds != fold], floor, scratch)
                held = rows[folds == fold]
                at = cKDTree(patches[:, :2]).query(held[:, :2])[1]
                for index, values in enumerate((patches[:, 2],
                                                kriged(rows[folds != fold], patches))):
                    sums[index] += ((values[at] - held[:, 2]) ** 2).sum() / len(rows)
    for receiver, (own, rival) in enumerate(np.sqrt(errors), 1):
        print(f'rssi_{receiver}: ours {own:.2f} dB, kriging {rival:.2f} dB')
    print('all: ours {:.3f} dB, kriging {:.3f} dB'.format(*np.sqrt(errors.mean(axis=0))))
