"""A run's patches as CSV, which the simulator can take as a field."""

import csv
import math
from pathlib import Path

from .story import Story


def write_csv(story: Story, path: Path) -> None:
    world = story.world
    columns = (*world.cells.waypoints.round(3).T, *world.estimates(), world.walker.belief.weights)
    with path.open('w', newline='', encoding='utf-8') as file:
        writer = csv.writer(file)
        writer.writerow(['x', 'y', 'value', 'std', 'readings'])
        writer.writerows([f'{cell:.12g}' if math.isfinite(cell) else '' for cell in row]
                         for row in zip(*columns, strict=True))
