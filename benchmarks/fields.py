"""The map of a whole field, beside that of a lawnmower drive."""

from functools import partial

import numpy as np
from common import cases, patches, table, ticks

from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.mapping import LAWNMOWER, MappingComparison

# The errors are on the scale that suits each sensor, so only their ratio is given.
FIELDS = {'wifi': ('Wi-Fi', 6.0), 'gas': ('Gaussian noise', 0.2), 'geiger': ('Geiger counter', 3.0)}


def _charted(kind, player, case):
    comparison = MappingComparison(patches(case[0]), FieldSettings(field=kind), ticks(6),
                                   FIELDS[kind][1])
    return comparison.chart(player, {}, case[1])


def maps(pool):
    rows = []
    for kind, (label, _) in FIELDS.items():
        ours, theirs = (list(pool.map(partial(_charted, kind, player), cases(8)))
                        for player in ('graphical_block_ucl', LAWNMOWER))
        error, rival = (np.mean([run.errors[-1] for run in each]) for each in (ours, theirs))
        rows.append([label, f'{error / rival:.2f}',
                     f'{np.mean([run.held[-1] for run in ours]):.0%}'])
    return table(['field', "error, as a share of the lawnmower's",
                  'floor whose 95% interval held the truth'], rows)
