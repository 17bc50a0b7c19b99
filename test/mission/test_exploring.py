"""A building that has no map yet, and a map that is corrected."""

import math

import numpy as np
import pytest
from support import seeds, the_rest_if_thorough
from support.faults import PEAK, START, seen_from, shifted
from support.floors import LOWER_DOOR, UPPER_DOOR, floor, two_rooms
from support.sensing import Sensing, bump

from forage_bandit import Grid, build_patches
from forage_bandit._mission.events import Goal, NewPatches, State, Stop
from forage_bandit._sim.lidar import Lidar

# A corridor along the bottom, and four rooms with a door each.
OFFICES = floor(16, 7, *((x + 1.4, 2, x + 4.4, 2.2) for x in range(0, 16, 4)),
                *((x, 2, x + 0.2, 7) for x in range(4, 16, 4)))
HIDDEN = (15, 6)


def unmapped(read, grid=OFFICES, seed=0, reach=4, **settings):
    trial = Sensing(read, seed, grid, **{'explore': True} | settings)
    trial.lidar = Lidar(grid, reach)
    trial.start()
    return trial


def narrow(trial, at):
    return trial.noisy(bump(at, HIDDEN) ** 4 * (at[0] > 12) + 0.5 * bump(at, (2.5, 1)))


@pytest.mark.parametrize('seed', seeds(2))
def test_it_finds_a_peak_behind_a_door_and_is_not_sure_of_the_decoy_in_its_first_bubble(seed):
    trial = unmapped(narrow, seed=seed, confidence=0.95, peak_width=2.9)
    trial.until_in(State.FINISHED, seconds=1200)
    assert trial.never_sure_of_a_wrong_place(HIDDEN)
    assert trial.at(HIDDEN, 1.6)


def test_nothing_is_found_while_a_small_room_is_unexplored():
    trial = unmapped(lambda trial, at: trial.noisy(bump(at, (2.5, 1))), reach=3)
    while trial.status['verdict'] != 'found':
        trial.run(2)
        assert trial.time < 900
    assert trial.status['areas']['unexplored'] == 0


def test_goals_stay_in_the_free_space_that_is_known():
    trial, maps = unmapped(narrow, reach=1.5), []
    for event in trial.run(120):
        maps += [event.cells] if isinstance(event, NewPatches) else []
        assert not isinstance(event, Goal) or maps[-1].fits(event.pose.point)
    assert len(maps[-1].waypoints) > 4 * len(maps[0].waypoints)


def test_it_follows_a_rising_reading_before_it_maps_the_other_wing():
    trial = unmapped(lambda t, at: t.rng.normal(-abs(at[0] - 27), 0.1), floor(30, 3), reach=3)
    trial.robot.pose = trial.robot.pose._replace(x=15)
    trial.until(lambda: trial.at((27, 1.5), 1.5))
    assert trial.status['distance'] < 25


@pytest.mark.thorough
def test_an_all_clear_waits_for_the_whole_building():
    trial = unmapped(lambda t, at: t.noisy(0), threshold=0.5)
    trial.run(20)
    assert 'may go on' in trial.status['summary']
    trial.until_in(State.FINISHED)
    assert trial.status['verdict'] == 'clear'
    assert trial.status['patches'] == pytest.approx(len(build_patches(OFFICES).graph), abs=4)


def test_without_explore_the_claim_is_said_to_cover_the_known_map_only():
    trial = Sensing(lambda t, at: t.noisy(bump(at)))
    trial.run(5)
    assert not trial.status['detail']
    trial.show_map(seen_from(two_rooms(), START, 3))
    trial.run(5)
    assert 'covers the known map only' in trial.status['detail']


def test_glass_is_given_up_and_speckle_or_a_narrow_gap_is_never_tried():
    data = two_rooms().data.copy()
    data[20:40, -1] = -1  # a window
    data[-1, 20:23] = -1  # a slit
    data[np.ix_([15, 30, 44], [22, 35, 70])] = -1
    trial = Sensing(lambda t, at: t.noisy(bump(at, (2, 4))), grid=Grid(data, 0.1), explore=True,
                    confidence=0.9)
    trial.run(1)
    assert trial.status['areas']['unexplored'] == pytest.approx(10, abs=3)
    trial.until_in(State.FINISHED)
    assert 'did not open were given up' in trial.status['summary']


def test_the_polygon_bounds_it_even_where_that_is_not_yet_on_the_map():
    trial = unmapped(narrow, search_polygon=[8, 2.2, 12, 2.2, 12, 7, 8, 7], threshold=2)
    trial.until_in(State.FINISHED)
    assert trial.status['verdict'] == 'clear'
    assert trial.status['areas']['clear'] > 12
    assert not any(goal.pose.x > 12 and goal.pose.y > 2.5 for goal in trial.of(Goal))


def test_an_edge_that_cannot_be_driven_to_stays_open():
    trial = Sensing(lambda t, at: t.noisy(0), explore=True, threshold=0.5, retry_after=5)
    data = two_rooms(UPPER_DOOR).data.copy()
    data[:, 56:] = -1
    trial.show_map(Grid(data, 0.1))
    trial.robot.set_map(two_rooms(LOWER_DOOR, UPPER_DOOR, (3.8, 0.6, 5, 2.4)))
    trial.until_in(State.FINISHED, seconds=1500)
    assert trial.status['verdict'] == 'incomplete'


def test_a_part_of_the_polygon_whose_door_is_outside_it_is_not_called_clear():
    trial = unmapped(narrow, search_polygon=[0, 2.4, 8, 2.4, 8, 7, 0, 7], threshold=2)
    trial.robot.pose = trial.robot.pose._replace(x=2.5, y=5)
    trial.until_in(State.FINISHED)
    assert trial.status['verdict'] == 'incomplete'
    assert 'of the polygon are not on the map' in trial.status['summary']


def test_keepout_bounds_it():
    trial = unmapped(narrow, threshold=2)
    trial.mission.on_keepout(floor(16, 7, (8, 0, 16, 7)))
    trial.until_in(State.FINISHED)
    assert max(goal.pose.x for goal in trial.of(Goal)) < 8


def test_a_map_a_second_on_a_large_floor_is_cut_seldom_and_never_stops_the_robot():
    grid = floor(40, 40)
    trial = Sensing(lambda t, at: t.noisy(0), grid=grid)
    trial.run(2)
    for second in range(20):
        trial.mission.on_map(shifted(grid, 0.001 * second))
        trial.run(1)
    assert 3 <= len(trial.of(NewPatches)) <= 6
    assert not trial.of(Stop)


class Drifting(Sensing):
    """The pose, and with it the goals, are off by `error(time)`."""

    def __init__(self, error, field=lambda at: bump(at, PEAK) ** 3, **settings):
        self.error = error
        super().__init__(lambda t, at: t.noisy(field(at)), grid=floor(14, 10),
                         search_polygon=[3, 3.3, 14, 3.3, 14, 10, 3, 10], **settings)

    def localise(self):
        (x, y, yaw), error = self.robot.pose, self.error(self.time)
        self.mission.on_pose(x + error.real, y + error.imag, yaw, self.time)

    def navigate(self, goal):
        place = complex(*goal.pose.point) - self.error(self.time)
        self.robot.go_to((min(max(place.real, 0.4), 13.6), min(max(place.imag, 0.4), 9.6)))


@pytest.mark.parametrize(('error', 'growing', 'new_map', 'settings'), the_rest_if_thorough(1, [
    (3j, True, True, {}), (1.0, False, True, {'threshold': 0.5, 'patrol': True}),
    (2 + 2j, False, False, {})]))
def test_after_a_closure_no_ghost_peak_is_left(error, growing, new_map, settings):
    trial = Drifting(lambda time: error * (time < 240) * (min(1, time / 30) if growing else 1),
                     **settings)
    trial.run(239)
    ghost = complex(*PEAK) + error
    assert abs(complex(*trial.best) - ghost) < 1
    trial.run(2)
    assert trial.status['best']['probability'] <= 0.5
    if new_map:
        trial.show_map(shifted(floor(14, 10), 0.02))
    readings = trial.status['readings']
    trial.run(240)
    assert ('moved' in trial.noted(), trial.stored()['count'].sum() > readings) == (new_map, True)
    spot, = trial.status['hotspots']
    assert math.dist((spot['x'], spot['y']), PEAK) < 1.1
    estimates = trial.mission.estimates()
    at_ghost = estimates[abs(estimates[:, 0] + 1j * estimates[:, 1] - ghost).argmin()]
    assert at_ghost[2] == pytest.approx(bump(at_ghost[:2]) ** 3, abs=0.15)


@pytest.mark.thorough
@pytest.mark.parametrize('settings', [{}, {'team': 'a', 'robot_name': 'r'}])
def test_floor_that_was_read_under_a_wrong_pose_is_checked_again(settings):
    source = 10.4, 8.8
    trial = Drifting(lambda time: (3 + 3j) * (time < 72),
                     lambda at: 1.5 * math.exp(-(math.dist(at, source) / 1.1) ** 2 / 2),
                     seed=23, threshold=0.5, **settings)
    trial.run(90)
    assert trial.status['cleared'] < 0.5
    trial.run(150)
    spot, = trial.status['hotspots']
    assert math.dist((spot['x'], spot['y']), source) < 1.2


def test_an_all_clear_is_withdrawn_when_the_pose_turns_out_to_have_been_wrong():
    trial = Drifting(lambda time: (3 + 3j) * (time < 150), lambda _: 0, threshold=0.5)
    trial.run(149)
    assert (trial.status['state'], trial.status['verdict']) == ('finished', 'clear')
    trial.run(20)
    assert (trial.status['verdict'], trial.status['cleared']) == ('incomplete', 0)


def test_readings_follow_a_map_that_moves_as_a_whole():
    trial = Drifting(lambda time: (1.5 - 1j) * (time > 200))
    trial.run(201)
    trial.show_map(Grid(trial.grid.data, 0.1, (1.5, -1.0, 0.0)))
    trial.run(4)
    assert math.dist(trial.best, (PEAK[0] + 1.5, PEAK[1] - 1)) < 1
    rows = trial.stored()
    assert len(set(rows['pull'][rows['spike'] > 0])) == 1  # the one under way at the jump
