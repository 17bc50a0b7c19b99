"""A run's patches as CSV, which the simulator can take as a field."""

import csv
import math
from pathlib import Path

from .replay import Replay


def write_csv(replay: Replay, path: Path) -> None:
    search = replay.search
    columns = (*search.patches.waypoints.round(3).T, *replay.estimates(), search.belief.weights)
    with path.open('w', newline='', encoding='utf-8') as file:
        writer = csv.writer(file)
        writer.writerow(['x', 'y', 'value', 'std', 'readings'])
        writer.writerows([f'{cell:.12g}' if math.isfinite(cell) else '' for cell in row]
                         for row in zip(*columns, strict=True))
