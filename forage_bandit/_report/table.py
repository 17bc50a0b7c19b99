"""Tables as CSV. That of a run's patches can be the simulator's field."""

import csv
import math
from pathlib import Path
from typing import Any

import numpy as np

from .replay import Replay


def write_csv(areas: list[Replay], path: Path) -> None:
    rows = []
    for replay in areas:
        x, y = replay.patches.waypoints.round(3).T
        table = {'x': x, 'y': y} | layers(replay)
        if earth := replay.main.log.earth:
            table['longitude'], table['latitude'] = earth.to_degrees(x, y)
        rows += as_rows(table)
    write_rows(rows, path)


def layers(replay: Replay) -> dict[str, np.ndarray]:
    """The columns that say what is known of each patch, for every channel."""
    table: dict[str, np.ndarray] = {}
    for channel in replay.channels:
        field = replay.field(channel)
        suffix = channel and f'_{channel}'
        table |= {f'value{suffix}': field.values, f'std{suffix}': field.deviations,
                  f'readings{suffix}': field.readings}
    strongest = replay.strongest()
    return table if strongest is None else table | {'strongest': strongest}


def as_rows(table: dict[str, np.ndarray]) -> list[dict[str, Any]]:
    return [dict(zip(table, row, strict=True))
            for row in zip(*(column.tolist() for column in table.values()), strict=True)]


def write_rows(rows: list[dict[str, Any]], path: Path) -> None:
    with path.open('w', newline='', encoding='utf-8') as file:
        writer = csv.DictWriter(file, list({name: 0 for row in rows for name in row}))
        writer.writeheader()
        writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)


def _cell(value: Any) -> str:
    if isinstance(value, str):  # a spreadsheet must not take it for a formula
        return f"'{value}" if value.lstrip().startswith(tuple('=+-@')) else value
    return f'{float(value):.12g}' if math.isfinite(value) else ''
