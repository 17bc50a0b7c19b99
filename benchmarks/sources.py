"""The search for sources of radiation, radio and gas."""

import math
from functools import partial

import numpy as np
from common import cases, patches, share, started, table, ticks, to_its_end

from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.locating import BEST_SPOT, SURGE_AND_CAST, LocatingComparison

KINDS = {'drum': ('radiation', BEST_SPOT), 'beacon': ('radio', BEST_SPOT),
         'plume': ('gas, quick sensor', SURGE_AND_CAST),
         'plume_mox': ('gas, slow sensor', SURGE_AND_CAST)}


def _located(kind, player, case):
    comparison = LocatingComparison(patches(case[0]), FieldSettings(field=kind), ticks(8))
    return comparison.locate(player, {}, case[1])


def one_source(pool):
    rows = []
    for kind, (label, rival) in KINDS.items():
        ours, theirs = (list(pool.map(partial(_located, kind, player), cases(8)))
                        for player in ('graphical_block_ucl', rival))
        held = np.concatenate([run.held for run in ours])
        rows.append([
            label, *(f'{np.mean([run.wrong[-1] for run in each]):.1f}' for each in (ours, theirs)),
            *(share(run.right[-1] for run in each) for each in (ours, theirs)),
            f'{np.median([run.errors[-1] for run in ours]):.2f}', f'{np.nanmean(held):.0%}'])
    return table(['source', 'minutes wrong', "the rival's", 'ended right', 'the rival',
                  'median metres off', 'answers whose radius held the source'], rows)


def _store(case):
    run = started(case, FieldSettings(field='drum', source_count=1 + case[1] % 3),
                  source_radius=1.0, end_action='stay')
    status = to_its_end(run, 40)
    near = np.reshape([math.dist((each['x'], each['y']), drum[:2]) <= max(each['radius'], 1.0)
                       for each in status['sources'] for drum in run.field.sources],
                      (-1, len(run.field.sources)))
    return near.any(axis=0), ~near.any(axis=1), status


def store(pool):
    listed, false, statuses = zip(*pool.map(_store, cases(12)), strict=True)
    found = [status['verdict'] == 'found' for status in statuses]
    wrong = [not each.all() or others.any() for each, others in zip(listed, false, strict=True)]
    return table(
        ['drums listed', 'false sources', 'ended `found`', '`found` with a wrong list', 'minutes'],
        [[share(np.concatenate(listed)), np.concatenate(false).sum(), share(found),
          np.logical_and(found, wrong).sum(),
          f'{np.mean([status["duration"] for status in statuses]) / 60:.1f}']])
