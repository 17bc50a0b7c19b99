"""The paper's rule, written out apart from the product, to check a run's log against."""

import json
import math
from statistics import NormalDist

import numpy as np


def checked_blocks(records, waypoints, noise_std):
    """Each block must be at a patch with the highest limit, and of the paper's length.

    `records` are those of a log. It returns the number of blocks that were checked.
    """
    counts, totals = np.zeros((2, len(waypoints)))
    time, left, goal, blocks = 1, 0, None, 0
    for record in records:
        if record['type'] == 'route':
            chosen = int(np.hypot(*(waypoints - record['points'][-1]).T).argmin())
            assert not left or chosen == goal, 'a block was cut short'
            goal = chosen
        elif record['type'] == 'goal':
            assert record['chosen_by'] in ('ucl', 'end')
        elif record['type'] == 'pull' and goal is not None and record['patch'] == goal:
            if not left:
                width = -NormalDist().inv_cdf(1 / (math.sqrt(2 * math.pi * math.e) * time))
                read = np.maximum(counts, 1)
                limits = np.where(counts, totals / read + width * noise_std / read ** 0.5, np.inf)
                assert limits[goal] >= limits.max() - 1e-9, f'the block at {time} is not the best'
                frame = time.bit_length()
                left, blocks = min(frame, 2 ** frame - time), blocks + 1
            counts[goal] += record['count']
            totals[goal] += record['count'] * record['value']
            time, left = time + 1, left - 1
    return blocks


def records_of(log_file):
    return [json.loads(line) for line in log_file.read_text().splitlines()]
