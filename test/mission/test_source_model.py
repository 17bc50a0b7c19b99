"""The parts of the sources' posterior, each against a plain calculation."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.floors import floor

from forage_bandit import Grid
from forage_bandit._maps.grid import to_world
from forage_bandit._mission.evidence.view import ENTRY
from forage_bandit._mission.searches.sources.joint_fit import JointFit
from forage_bandit._mission.searches.sources.likelihood import Likelihood
from forage_bandit._mission.searches.sources.model import Form, Model, shadowed
from forage_bandit._mission.searches.sources.observations import observations
from forage_bandit._mission.searches.sources.physics import PHYSICS, Paths, powers
from forage_bandit._mission.searches.sources.shielding import Shielding
from forage_bandit._mission.searches.sources.terrain import Terrain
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
    thickness, unknowns = rng.uniform(0, 2, (1, 9)), rng.normal(0.5, 0.3, (1, 7))
    paths = Paths.between(np.zeros((1, 2)), rng.normal(0, 3, (9, 2)), thickness, thickness / 3)
    for index, slope in enumerate(powers(unknowns, paths)[1]):
        low, high = (np.log(powers(unknowns + step * np.eye(7)[index], paths)[0])
                     for step in (-0.01, 0.01))
        assert (high - low) / 0.02 == pytest.approx(slope + 0 * low, abs=0.01)


def two_sources(kind, form=Form.POINT):
    """A fit of some readings in an empty room, a model for it, and the room's shielding."""
    rng, physics, grid = np.random.default_rng(0), PHYSICS[kind], floor(10, 10)
    points = rng.uniform(1, 9, (30, 2))
    seen = observed(squares_of(points, rng.normal(-60 if physics.in_decibels else 60, 5, 30)),
                    physics)
    shielding = Shielding(grid, grid.data == 0)
    joint = JointFit(seen, shielding.rays_from(seen.anchors), physics, Terrain(points, 1.0, True))
    model = Model(-2.0, misfit=1.5, reach=6.0, unevenness=0.3, ranging=physics.ranging)
    return joint, replace(model, emitters=tuple(
        joint.priors.usual(form, np.array(place), 1.0, model, 0.5)
        for place in ((3.0, 4.0), (6.5, 5.0)))), shielding


@pytest.mark.parametrize('form', [Form.POINT, Form.SPREAD])
def test_the_slopes_of_a_model_are_those_of_its_levels(form):
    joint, model, _ = two_sources('radiation', form)
    linear = joint.linearised(model)
    for index, emitter in enumerate(model.emitters):
        for unknown, nudge in enumerate(0.01 * np.eye(10)):
            low, high = (joint.linearised(model.with_emitter(index, emitter._replace(
                geometry=emitter.geometry + side * nudge[:3],
                unknowns=emitter.unknowns + side * nudge[3:]))).residuals for side in (-1, 1))
            assert (low - high) / 0.02 == pytest.approx(linear.slopes[1 + 10 * index + unknown],
                                                        abs=0.02)


def test_kriging_is_that_of_the_dense_gaussian():
    joint, model, shielding = two_sources('radio')
    linear = joint.linearised(model)
    cells, there = linear.view, model.view_of(np.array([(2.0, 2.0), (5.0, 7.0)]), shielding)
    weights, variances = Likelihood(joint, model, 0).kriging(there, 1.5)
    dense = (joint.noise + model.departures(cells, cells) + joint.leeway(model, linear, 0)
             + 1.5 ** 2 * joint.misfit(model, cells))
    shared = model.departures(there, cells) + (1.5 * joint.physics.shadows) ** 2 * shadowed(
        model, there, cells)
    assert weights @ dense == pytest.approx(shared, abs=1e-3)
    assert model.variances(there) == pytest.approx(model.departures(there, there).diagonal())
    assert (variances > 0).all()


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
    assert 1 <= len(seen.levels) <= 128
    assert np.isfinite([seen.levels, seen.variances, seen.spreads]).all()
    assert seen.levels.max() == 0
