"""A researcher's own policy, and a prior from a file."""

import math
import sys

import networkx as nx
import numpy as np
import pytest
from support.faults import PEAK
from support.floors import save_map, two_rooms
from support.sensing import Sensing, bump

from forage_bandit import Mission, make_policy, simulate
from forage_bandit._cli.main import main
from forage_bandit._mission.host import Host

SOURCE = '''
class Greedy:
    """Tries each arm so many times, and then keeps to the best."""

    def __init__(self, graph, tries=1, seed=None):
        self.arms = list(range(graph) if isinstance(graph, int) else graph)
        self.rewards, self.tries = {arm: [] for arm in self.arms}, tries

    def next_arm(self):
        untried = [arm for arm, seen in self.rewards.items() if len(seen) < self.tries]
        return untried[0] if untried else max(
            self.arms, key=lambda arm: sum(self.rewards[arm]) / len(self.rewards[arm]))

    def observe(self, arm, reward):
        self.rewards[arm].append(reward)
'''


class Stubborn:
    def __init__(self, arm=1):
        self.next_arm, self.seen = lambda: arm, []

    def observe(self, arm, reward):
        self.seen.append((arm, reward))


@pytest.fixture
def module(tmp_path, monkeypatch):
    (tmp_path / 'mine.py').write_text(SOURCE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, 'path', list(sys.path))
    monkeypatch.delitem(sys.modules, 'mine', raising=False)


def test_simulate_takes_any_object_with_the_two_methods():
    assert simulate(policy := Stubborn(), [1.0, 0.25], 4).regret.tolist() == [0.75, 1.5, 2.25, 3]
    assert policy.seen == [(1, 0.25)] * 4
    assert simulate(Stubborn('b'), {'a': 0, 'b': 1}, 3).regret[-1] == 0
    for bad, words in ((Stubborn(7), 'unknown arm from next_arm: 7'),
                       (Stubborn, 'must be an object')):
        with pytest.raises(ValueError, match=words):
            simulate(bad, [0, 1], 3)


def test_simulate_refuses_a_move_that_the_graph_does_not_have():
    policy = Stubborn()
    arms = iter([0, 1, 1, 3])
    policy.next_arm = lambda: next(arms)
    with pytest.raises(ValueError, match='at step 3 the policy moves from 1 to 3'):
        simulate(policy, [0, 0, 0, 1], 4, graph=nx.path_graph(4))


@pytest.mark.parametrize(('option', 'seen'), [('', [1, 2, 3]), (':transit_rewards=false', [3])])
def test_it_is_told_what_is_read_on_the_way_as_the_default_policy_is(option, seen):
    policy = make_policy(f'{__name__}:Stubborn:arm=3{option}', nx.path_graph(4), start=0)
    simulate(policy, [0, 0, 0, 1], 3)
    assert [arm for arm, _ in policy._strategy.inner._policy.seen] == seen


@pytest.mark.thorough
def test_bench_takes_one_from_the_folder_it_is_run_in(module, tmp_path, capsys):
    common = ['bench', '--map', str(save_map(two_rooms(), tmp_path)), '--runs', '2', '--jobs', '1']
    assert main([*common, '--policy', 'mine:Greedy:tries=8', '--steps', '600',
                 '--out', 'a.csv']) == 0
    runs = np.genfromtxt('a.csv', delimiter=',', names=True)
    assert (runs['found'].tolist(), runs['regret'].min() > 100) == ([1, 1], True)
    assert main([*common, '--policy', 'mine:Greedy:tries=3', '--minutes', '1']) == 0
    for label, words in (('mine:Nobody', 'has no class'), ('yours:A', 'cannot be imported'),
                         ('mine:Greedy:speed=1', 'cannot be made')):
        assert main([*common, '--policy', label]) == 1
        assert words in capsys.readouterr().err


def test_a_mission_drives_by_one(module, tmp_path):
    sys.path.append(str(tmp_path))
    trial = Sensing(lambda t, at: bump(at), policy='mine:Greedy:tries=2')
    trial.run(400)
    assert trial.at(PEAK, 1.1)


@pytest.mark.parametrize('expected', [PEAK, (1.5, 4.5)], ids=['right', 'wrong'])
def test_a_prior_is_tried_first_and_is_not_taken_on_trust(expected):
    trial = Sensing(lambda t, at: t.noisy(bump(at)), confidence=0.9)
    rows = np.array([(x, y, bump((x, y), expected)) for x, y in trial.scorer.waypoints])
    trial.mission = Mission(Host(trial._events.append, prior=rows), confidence=0.9)
    trial.mission.on_map(trial.grid)
    trial.until(lambda: trial.at(expected, 0.8))
    assert trial.status['distance'] < 1.3 * math.dist((1.5, 1.5), expected)
    trial.until(lambda: trial.status['state'] == 'finished')
    assert (trial.never_sure_of_a_wrong_place(), trial.at(PEAK, 1.6)) == (True, True)


def test_the_robot_sets_out_for_the_very_place_that_a_sparse_prior_names():
    trial, rows = Sensing(lambda t, at: t.noisy(bump(at))), [(1.5, 5.5, 9), (8.5, 1.5, 1)]
    trial.mission = Mission(Host(trial._events.append, prior=np.array(rows)))
    trial.mission.on_map(trial.grid)
    trial.until(lambda: trial.status['chosen_by'] == 'ucl')
    assert trial.at((1.5, 5.5), 0.8)
