"""Tables as CSV. That of a run's patches can be the simulator's field."""

import csv
import math
from pathlib import Path
from typing import Any

import numpy as np

from .replay import Replay


def write_csv(replay: Replay, path: Path) -> None:
    now = replay.now
    columns = (*now.patches.waypoints.round(3).T, *replay.estimates(), now.belief.weights)
    table = dict(zip(('x', 'y', 'value', 'std', 'readings'), columns, strict=True))
    if earth := replay.main.log.earth:
        table['longitude'], table['latitude'] = earth.to_degrees(table['x'], table['y'])
    write_rows([dict(zip(table, row, strict=True))
                for row in np.column_stack([*table.values()]).tolist()], path)


def write_rows(rows: list[dict[str, Any]], path: Path) -> None:
    with path.open('w', newline='', encoding='utf-8') as file:
        writer = csv.writer(file)
        writer.writerow(rows[0])
        writer.writerows(map(_cell, row.values()) for row in rows)


def _cell(value: Any) -> str:
    if isinstance(value, str):  # a spreadsheet must not take it for a formula
        return f"'{value}" if value.lstrip().startswith(tuple('=+-@')) else value
    return f'{float(value):.12g}' if math.isfinite(value) else ''
