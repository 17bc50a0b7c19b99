"""The parts of the sources' posterior, each against a plain calculation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.floors import floor

from forage_bandit import Grid
from forage_bandit._maps.grid import to_world
from forage_bandit._mission.evidence.view import ENTRY
from forage_bandit._mission.searches.sources.likelihood import Likelihood, Others, shared_misfit
from forage_bandit._mission.searches.sources.observations import observations
from forage_bandit._mission.searches.sources.physics import PHYSICS, Paths, powers
from forage_bandit._mission.searches.sources.shielding import Shielding
from forage_bandit._mission.sensor.fit import fit_sensor
from forage_bandit._mission.settings import MissionSettings


def squares_of(points, means):
    squares = np.zeros(len(points), ENTRY)
    (squares['x'], squares['y']), squares['pull'] = points.T, np.arange(len(points))
    squares['mean'] = squares['top'] = means
    squares['count'] = 1
    return squares


def observed(squares, physics):
    return observations(squares, physics, fit_sensor(squares, MissionSettings()))


@pytest.mark.parametrize('yaw', [0, 2.0])
def test_a_ray_measures_the_wall_that_it_crosses(yaw):
    data = floor(10, 6, (4, 0, 4.6, 6)).data
    grid = Grid(data, 0.1, (3, -2, yaw))
    reader, *sources = np.transpose(to_world(grid, np.full(4, 30), np.array([10, 30, 50, 80])))
    whole, close = Shielding(grid, data == 0).rays_from(reader[None]).metres_to(np.array(sources))
    assert whole[:, 0] == pytest.approx([0, 0.6, 0.6], abs=0.11)
    assert close[:, 0] == pytest.approx([0, 0.6, 0], abs=0.11)


def test_the_slopes_are_those_of_the_power():
    rng = np.random.default_rng(0)
    thickness, unknowns = rng.uniform(0, 2, (1, 9)), rng.normal(0.5, 0.3, (1, 8))
    paths = Paths.between(np.zeros((1, 2)), rng.normal(0, 3, (9, 2)), thickness, thickness / 3)
    for index, slope in enumerate(powers(unknowns, paths)[1]):
        low, high = (np.log(powers(unknowns + step * np.eye(8)[index], paths)[0])
                     for step in (-0.01, 0.01))
        assert (high - low) / 0.02 == pytest.approx(slope + 0 * low, abs=0.01)


def test_kriging_is_that_of_the_dense_gaussian():
    rng, radio = np.random.default_rng(0), PHYSICS['radio']
    seen = observed(squares_of(rng.uniform(0, 9, (30, 2)), rng.normal(-60, 5, 30)), radio)
    grid = floor(10, 10)
    rays = Shielding(grid, grid.data == 0).rays_from(seen.anchors)
    places = rng.uniform(0, 9, (5, 2))
    weights, _ = Likelihood(seen, rays, radio, Others()).kriging(places, 1.5)
    dense = np.diag(seen.variances) + 1.5 ** 2 * (
        shared_misfit(seen.points, seen.points, radio) + np.diag(radio.fading ** 2 / seen.spots))
    assert weights @ dense == pytest.approx(
        1.5 ** 2 * shared_misfit(places, seen.points, radio), abs=1e-3)


@pytest.mark.parametrize('rate', [0.3, 5, 400])
def test_the_click_of_a_dose_rate_is_found_beside_a_source(rate):
    points = np.column_stack([np.arange(600) / 4, np.zeros(600)])
    means = rate * (1 + 300 / (0.25 + (points[:, 0] - 40) ** 2))
    readings = 0.01 * np.random.default_rng(0).poisson(means)
    fit = fit_sensor(squares_of(points, readings), MissionSettings())
    assert fit.click == pytest.approx(0.01, rel=0.35)


@given(st.integers(1, 3000), st.floats(0.1, 5000), st.sampled_from(list(PHYSICS)))
def test_any_walk_is_pooled_into_a_bounded_number_of_cells(count, metres, kind):
    rng = np.random.default_rng(count)
    seen = observed(squares_of(rng.uniform(-metres, metres, (count, 2)),
                               rng.poisson(2, count)), PHYSICS[kind])
    assert 1 <= len(seen.levels) <= 96
    assert np.isfinite([seen.levels, seen.variances, seen.spreads]).all()
    assert seen.levels.max() == 0
