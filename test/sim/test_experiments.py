import numpy as np
import pytest
from support.floors import two_rooms

from forage_bandit import make_policy, simulate
from forage_bandit._maps.patches import PatchCells
from forage_bandit._sim.baselines import BASELINES
from forage_bandit._sim.comparison import Comparison
from forage_bandit._sim.experiments.flights import compare_tails
from forage_bandit._sim.experiments.worst_case import table_against_ucb
from forage_bandit._sim.fields import FieldSettings


def test_the_tail_comparison_tells_the_two_laws_apart():
    rng = np.random.default_rng(0)
    exponent, z = compare_tails(rng.random(5000) ** (-1 / 1.5))
    assert exponent == pytest.approx(2.5, abs=0.1)
    assert z > 3
    assert compare_tails(rng.exponential(3, 5000))[1] < -3


def test_the_table_that_defeats_ucb_does_not_defeat_exp3():
    table = table_against_ucb(4, 2000, seed=1)
    assert simulate(make_policy('ucb', 4, seed=1), table).regret[-1] == 1500
    assert simulate(make_policy('exp3', 4, horizon=2000, seed=1), table).regret[-1] < 100


@pytest.mark.parametrize('name', BASELINES)
def test_a_baseline_finds_a_single_peak_one_patch_a_step(name):
    comparison = Comparison(PatchCells(two_rooms(), 1.0, 0.22, None),
                      FieldSettings(sources=(8.5, 4.5, 1, 3), sensor_noise=0.05), 600)
    result = comparison.play(name, {}, 0)
    assert result.found
    assert 0 < result.distance < 600
    assert result.regret[-1] < 600 / 3


def test_a_wrong_kind_of_argument_is_named():
    with pytest.raises(ValueError, match='must be an object'):
        simulate('ucb', [0, 1], 10)
    with pytest.raises(ValueError, match='has 5 rows'):
        simulate(make_policy('ucb', 3), np.zeros((5, 3)), 10)
