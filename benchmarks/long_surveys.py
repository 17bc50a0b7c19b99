"""The time and the memory that `forage report` takes for a page of 100,000 rows."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ROWS = 100_000


def lanes(length: float, stride: float, gap: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The places of a walk to and fro, and the counts of one source."""
    lane, along = np.divmod(np.arange(ROWS) * stride, length)
    x, y = np.where(lane % 2, length - along, along), lane * gap
    rates = 25 + 4000 / (4 + (x - x.max() / 3) ** 2 + (y - y.max() / 3) ** 2)
    return x, y, np.random.default_rng(0).poisson(rates)


def main() -> None:
    steps = np.arange(ROWS)
    x, y, counts = lanes(600, 1.2, 2)
    surveys = {
        'in metres, at 10 Hz': ('time,x,y,counts', [steps / 10, *lanes(100, 0.05, 1)]),
        'in metres, with no times': ('x,y,counts', lanes(100, 0.1, 0.5)),
        'in degrees, at 1 Hz': ('time,latitude,longitude,counts',
                                [1.7e9 + steps, 47 + y / 111_171, 8 + x / 76_056, counts])}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, 'survey.csv')
        for name, (header, columns) in surveys.items():
            np.savetxt(path, np.transpose(columns), '%.10g', ',', header=header)
            began = time.perf_counter()
            report = subprocess.Popen([sys.executable, '-m', 'forage_bandit', 'report', path,
                                       '--set', 'threshold=100'])
            usage = os.wait4(report.pid, 0)[2]
            print(f'{name}: {time.perf_counter() - began:.1f} s, {usage.ru_maxrss / 1024:.0f} MB')


if __name__ == '__main__':
    main()
