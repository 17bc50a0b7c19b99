"""The search for the strongest spot, beside its rivals."""

from functools import partial

import numpy as np
from common import FIRST_SEED, cases, patches, share, table, ticks
from support.two_peaks import TwoPeaks

from forage_bandit._sim.comparison import Comparison
from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.timed import TimedComparison

OURS = 'graphical_block_ucl'
RIVALS = {OURS: 'forage_bandit', 'gp_ucb': 'GP-UCB', 'hill_climbing': 'hill climbing',
          'survey': 'survey, then stay'}
SENSORS = {'gas': 'Gaussian noise', 'geiger': 'Geiger counter', 'lux': 'light meter',
           'rssi': 'radio', 'mox': 'slow gas sensor', 'detector': 'yes-or-no detector'}


def _driven(kind, player, case):
    comparison = TimedComparison(patches(case[0]), FieldSettings(field=kind), ticks(20))
    return comparison.play(player, {}, case[1])


def minutes(pool):
    runs = {(kind, player): list(pool.map(partial(_driven, kind, player), cases(8)))
            for kind in SENSORS for player in RIVALS}
    rows = [[label, *(f'{np.mean([run.away[-1] for run in runs[kind, player]]):.1f}'
                      for player in RIVALS)] for kind, label in SENSORS.items()]
    every = {player: [run for kind in SENSORS for run in runs[kind, player]] for player in RIVALS}
    return table(['sensor', *RIVALS.values()], [
        *rows, ['runs that ended at the peak',
                *(share(run.found for run in every[player]) for player in RIVALS)],
        ['runs that were once 90% sure of a wrong place', share(run.fooled for run in every[OURS]),
         '', '', '']])


def _two_peaks(seed):
    field = TwoPeaks(seed)
    founds = list(field.founds(360))
    wrong = [width for _, width, right in founds if not right]
    broken = any(min(width, field.lesser.width) <= field.higher.width for width in wrong)
    return founds, broken, wrong and not broken


def two_peaks(pool):
    columns = zip(*pool.map(_two_peaks, range(FIRST_SEED, FIRST_SEED + 60)), strict=True)
    return table(['the robot', 'missions'], zip(
        ['said `found`',
         'once named the lower peak, although the higher peak had the stated width',
         'once named the lower peak, and the higher peak was narrower than the stated width'],
        map(share, columns), strict=True))


def _stepped(kind, name, options, case):
    comparison = Comparison(patches(case[0]), FieldSettings(field=kind), 1000)
    return comparison.play(name, options, case[1])


def regret(pool):
    kinds = 'gas', 'radio', 'radiation'
    players = [(label, name, {}) for name, label in RIVALS.items()] + [
        ('G-UCB', 'g_ucb', {}), ("the paper's algorithm, `prior='flat'`", OURS, {'prior': 'flat'})]
    rows = []
    for label, name, options in players:
        runs = [list(pool.map(partial(_stepped, kind, name, options), cases(8))) for kind in kinds]
        rows.append([label, *(f'{np.mean([run.regret[-1] for run in each]):.0f}' for each in runs),
                     share(run.found for each in runs for run in each)])
    return table(['policy', *kinds, 'ended at the peak'], rows)
