"""Corrections as real localisers make them: small, spread out, or with a turn."""

import cmath
import math

import numpy as np
import pytest
from support import published, the_rest_if_thorough
from support.faults import FORAGING, redrawn
from support.floors import floor
from support.sensing import Sensing, bump

from forage_bandit import Grid, load_map
from forage_bandit._maps.fingerprint import fingerprint
from forage_bandit._maps.grid import resample
from forage_bandit._maps.registration import match
from forage_bandit._mission.events import Fault, State
from forage_bandit._sim.lidar import Lidar

HALL = floor(30, 8, *((x, 2.5, x + 0.2, 8) for x in range(5, 30, 5)),
             *((x + 1.2, 2.3, x + 5, 2.5) for x in range(0, 30, 5)))
FAR_PEAK = 27.5, 5.5


class Corrected(Sensing):
    """Its odometry is true. The map's frame lies turned by `turn` and shifted by `shift`."""

    turn, shift, tells_odometry = 0.0, 0j, True

    def on_map(self, place):
        return place * cmath.exp(1j * self.turn) + self.shift

    def off_map(self, place):
        return (place - self.shift) * cmath.exp(-1j * self.turn)

    def localise(self):
        pose = self.robot.pose
        at = self.on_map(complex(*pose.point))
        self.mission.on_pose(at.real, at.imag, pose.yaw + self.turn, self.time,
                             odometry=pose if self.tells_odometry else None)

    def navigate(self, goal):
        place = self.off_map(complex(*goal.pose.point))
        self.robot.go_to((place.real, place.imag))


def jumps(trial):
    return [each.text for each in trial.of(Fault) if 'jumped' in each.text]


@pytest.mark.thorough
@pytest.mark.parametrize('parts', [1, 4])
@pytest.mark.parametrize('jump', [0.7, -0.7j, -0.7 + 0.7j])
def test_a_small_jump_is_seen_while_driving_also_in_several_parts(jump, parts):
    trial = Corrected(lambda t, at: t.noisy(0), grid=floor(20, 20), threshold=0.5)
    trial.robot.pose = trial.robot.pose._replace(x=10, y=10)
    trial.until(lambda: trial.status['distance'] > 4)
    for _ in range(parts):
        trial.shift += jump / parts
        trial.run(trial.tick)
    trial.run(14)
    assert len(jumps(trial)) == 1


def test_steady_drift_a_jittery_heading_and_reset_odometry_are_no_jumps():
    class Restarting(Corrected):
        def localise(self):
            x, y, yaw = self.robot.pose
            self.mission.on_pose(x + self.time / 200, y, yaw + self.rng.normal(0, 0.03), self.time,
                                 odometry=(x + 50 * (self.time > 30), y, yaw))

    trial = Restarting(lambda t, at: t.noisy(bump(at)))
    trial.run(70)
    assert not jumps(trial)


@pytest.mark.thorough
@pytest.mark.parametrize(('pivot', 'tells_odometry'), the_rest_if_thorough(1, [
    (1 + 1j, True), (27.5 + 5.5j, False)]), ids=['with a jump', 'with no jump'])
def test_readings_follow_a_map_that_turns(pivot, tells_odometry):
    trial = Corrected(lambda t, at: t.noisy(bump(at, FAR_PEAK) + 0.7 * bump(at, (2.5, 1.2))),
                      grid=HALL, threshold=0.5)
    trial.tells_odometry = tells_odometry
    trial.until(lambda: len(trial.status['hotspots']) == 2 and trial.at(FAR_PEAK, 1.5))
    before = trial.stored()
    trial.turn = math.radians(4)
    trial.shift = pivot * (1 - cmath.exp(1j * trial.turn))
    trial.run(2)
    trial.mission.on_map(redrawn(HALL, trial.off_map))
    for _ in range(15):
        trial.run(1)
        assert trial.state is not State.HALTED
    after = {name: column[:len(before['x'])] for name, column in trial.stored().items()}
    assert abs(after['x'] + 1j * after['y'] - trial.on_map(before['x'] + 1j * before['y'])
               ).max() < 0.35
    assert len(trial.status['hotspots']) == 2
    assert any('turned by 4.' in each.text or 'turned by 3.9' in each.text
               for each in trial.of(Fault))


def test_a_map_that_is_bent_with_no_jump_halts_nothing_and_is_checked_again():
    trial = Sensing(lambda t, at: t.noisy(0), grid=HALL, threshold=0.5)
    trial.until(lambda: trial.status['cleared'] > 0.3)
    trial.mission.pause()
    trial.mission.on_map(redrawn(HALL, lambda at: at + 0.14j * abs(at.real - 15) - 1j))
    trial.run(14)
    assert any('the map has bent' in each.text for each in trial.of(Fault))
    assert trial.status['cleared'] == 0
    trial.mission.resume()
    trial.until_in(*FORAGING, seconds=2)


@pytest.mark.thorough
def test_no_published_map_is_taken_for_another_that_has_moved():
    grids = [load_map(published(f'maps/{name}')) for name in (
        'aws_small_house/map.yaml', 'aws_small_warehouse/map.yaml', 'nav2_depot/depot.yaml')]
    prints = [fingerprint(grid, (grid.data >= 0) & (grid.data < 50)) for grid in grids]
    for one in prints:
        mirrored = Grid(one.data[::-1], one.resolution, one.origin)
        assert [match(one, other) is None for other in prints] == [
            other is not one for other in prints]
        assert one is prints[1] or match(one, Grid(resample(mirrored, one), one.resolution,
                                                   one.origin)) is None


def test_cells_of_exactly_50_along_cartographers_edge_are_no_wall():
    class Cartographed(Sensing):
        def look(self):
            self.lidar.scan(self.robot.pose.point)
            if seen := self.time % 2 == 0.5 and self.lidar.new_map():
                data = seen.data.copy()
                edge = (data == -1) & (np.roll(data, 1, 1) == 0)
                self.mission.on_map(Grid(np.where(edge, 50, data), seen.resolution, seen.origin))

    corridor = floor(20, 2.4)
    trial = Cartographed(lambda t, at: t.noisy(0), grid=corridor, explore=True, threshold=0.5)
    trial.lidar = Lidar(corridor, 3)
    trial.start()
    trial.until_in(State.FINISHED)
    assert (trial.status['verdict'], trial.status['areas']['clear'] > 30) == ('clear', True)
