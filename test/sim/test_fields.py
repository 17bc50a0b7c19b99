import numpy as np
import pytest
from support.faults import clearance
from support.floors import LOWER_DOOR, UPPER_DOOR, two_rooms

from forage_bandit._maps.patches import PatchCells
from forage_bandit._mission.events import Pose
from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.kinds import KINDS, REAL_SENSORS
from forage_bandit._sim.robot import SimRobot
from forage_bandit._sim.survey import make_field

PATCHES = PatchCells(two_rooms(), 1.0, 0.22, None)


def field(**settings):
    return make_field(FieldSettings(**settings), PATCHES)


@pytest.mark.parametrize('kind', sorted(KINDS.keys() - set(REAL_SENSORS)))
def test_a_seed_fixes_the_field_and_its_noise_is_gaussian(kind):
    first, again, other = (field(field=kind, seed=seed).means(PATCHES.waypoints)
                           for seed in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()
    rng, noisy = np.random.default_rng(0), field(field=kind, seed=1, sensor_noise=2)
    errors = [noisy.read(PATCHES.waypoints[0], 0, rng) - first[0] for _ in range(800)]
    assert (np.mean(errors), np.std(errors)) == pytest.approx((0, 2), abs=0.2)


def readings(kind, point, count=4000, source=(2.5, 3.5), period=1.0, **settings):
    made = field(field=kind, sources=(*source, KINDS[kind].heights[0], 1), **settings)
    sensor = made.sensor(np.random.default_rng(0), period)
    return np.array([sensor(point, 0) for _ in range(count)]), made.means(np.array([point]))[0]


def test_counts_are_poisson_and_a_wall_weakens_them():
    counts, mean = readings('geiger', (4.5, 3.5))
    assert (counts.mean(), counts.var()) == pytest.approx((mean, mean), rel=0.08)
    behind = (6.5, 3.5)
    assert readings('geiger', behind, 1)[1] < readings('geiger', behind, 1, walls=False)[1] / 2


def test_light_casts_shadows_and_its_noise_grows_with_it():
    (lit, _), (dark, _) = readings('lux', (4.5, 3.5)), readings('lux', (5.5, 3.5))
    assert lit.mean() > 10 * dark.mean()
    assert lit.std() > 10 * dark.std()


def test_a_receiver_gives_whole_dbm_and_zero_when_deaf():
    near, far = readings('rssi', (3.5, 3.5))[0], readings('rssi', (9.5, 3.5), source_count=0)[0]
    assert (near == near.round()).all()
    assert (near < 0).all()
    assert not far.any()


def test_a_metal_oxide_sensor_recovers_slowly_and_a_detector_says_yes_or_no():
    sensor = field(field='mox', sources=(1.5, 1.5, 30, 0.3)).sensor(np.random.default_rng(0), 1)
    in_gas = [sensor((1.5, 1.5), 0) for _ in range(20)][-1]
    after_12_s = [sensor((9.5, 5.5), 0) for _ in range(12)][-1]
    assert (after_12_s - in_gas) / (30_000 - in_gas) == pytest.approx(0.63, abs=0.02)
    detections, mean = readings('detector', (3.5, 3.5))
    assert set(detections) == {0, 1}
    assert detections.mean() == pytest.approx(mean, abs=0.1)


def test_gas_goes_round_walls():
    before, behind = field(sources=(4.5, 3, 1, 1.5)).means(np.array([(3.5, 3), (5.5, 3)]))
    assert behind < before / 2


def test_sources_switch_and_move():
    def peaks(**settings):
        changing = field(motion_period=10, **settings)
        return PATCHES.waypoints[[changing.means(PATCHES.waypoints, time).argmax()
                                  for time in range(0, 100, 10)]]
    assert peaks(motion='switching', sources=(1.5, 3.5, 1, 1, 8.5, 3.5, 0.5, 1))[:3, 0] == (
        pytest.approx([1.5, 8.5, 1.5], abs=0.1))
    strides = np.linalg.norm(np.diff(peaks(motion='moving'), axis=0), axis=1)
    assert 0.5 < np.median(strides) <= strides.max() < 1.5


def test_the_robot_keeps_its_speed_and_crosses_no_wall():
    robot, metres_free = SimRobot(two_rooms(), 0.22, 0.5, Pose(4.0, 3.0)), clearance(two_rooms())
    assert robot.go_to((6.0, 3.0))
    trail = [robot.pose.point]
    while robot.moving:
        robot.advance(0.1)
        trail.append(robot.pose.point)
    assert trail[-1] == (6, 3)
    assert min(map(metres_free, trail)) > 0.22
    assert np.linalg.norm(np.diff(trail, axis=0), axis=1).max() == pytest.approx(0.05)
    robot.set_map(two_rooms(LOWER_DOOR, UPPER_DOOR))
    assert not robot.go_to((4.0, 3.0))
