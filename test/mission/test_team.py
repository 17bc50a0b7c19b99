"""Robots that share what they read."""

import math
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.floors import floor, two_rooms
from support.sensing import bump
from support.team import HALL, TOP, Member, Team
from support.verdicts import leaks

from forage_bandit import Mission
from forage_bandit._mission.events import Fault, State
from forage_bandit._mission.sensor.noise import _threes
from forage_bandit._sim.lidar import Lidar


def read(trial, at):
    return trial.noisy(bump(at, TOP))


def team(count=3, **radio):
    return Team([Member(read, index) for index in range(count)], **radio)


def all_agree(crew):
    """After a pause, each holds exactly the readings of the others."""
    for member in crew.members:
        member.mission.pause()
    crew.run(1)
    own = [member.stored() for member in crew.members]
    own = [rows['count'][rows['spike'] != 2].sum() for rows in own]
    crew.until(lambda: [member.team['readings'] for member in crew.members]
               == [sum(own) - each for each in own], 90)
    return True


@pytest.mark.thorough
def test_one_holds_the_peak_and_the_others_stand_clear_until_it_falls_silent():
    crew = team(loss=0.2)
    crew.run(200)
    holder, = crew.at(TOP)
    assert sorted(member.team['role'] for member in crew.members) == ['hold', 'idle', 'idle']
    assert all(member.status['best']['probability'] > 0.85 for member in crew.members)
    assert crew.crowded < 0.05 * 400
    assert max(map(len, crew.sent)) < 2000
    crew.members.remove(holder)
    crew.until(lambda: crew.at(TOP), 60)
    assert crew.members[0].team['mates'][holder.settings.robot_name]['role'] == 'silent'


def test_lost_repeated_and_late_messages_count_each_reading_once():
    crew = team(loss=0.4, late=20, repeats=2)
    crew.run(60)
    assert all_agree(crew)


@pytest.mark.thorough
def test_a_robot_catches_up_after_joining_late_or_being_out_of_range():
    crew = team(2)
    crew.run(40)
    crew.members.append(Member(read, 2))
    crew.run(20)
    hears, crew.hears = crew.hears, lambda *pair: crew.members[0] not in pair
    crew.run(120)
    crew.hears = hears
    assert all_agree(crew)
    assert max(map(len, crew.sent)) < 2000


@pytest.mark.thorough
@pytest.mark.parametrize('age', [0, 10])
def test_a_restart_from_a_state_file_counts_nothing_twice(age):
    crew = team(2)
    crew.run(30)
    saved = crew.members[0].mission.save()
    crew.run(age)
    lost = crew.members[0].status['readings']
    crew.members[0].restart(saved)
    lost -= crew.members[0].stored()['count'].sum()
    crew.run(30)
    for member in crew.members:
        member.mission.pause()
    crew.run(40)
    assert 0 <= crew.members[1].team['readings'] - crew.members[0].stored()['count'].sum() <= lost
    assert crew.members[0].team['readings'] == crew.members[1].stored()['count'].sum()


def test_with_no_state_file_a_robot_gets_even_its_own_readings_back():
    crew = team(2)
    crew.run(30)
    for member in crew.members:
        member.mission.pause()
    crew.run(5)
    total = sum(member.stored()['count'].sum() for member in crew.members)
    crew.members[0] = Member(read, 0, autostart=False)
    crew.until(lambda: crew.members[0].team['readings'] == total, 60)


@pytest.mark.parametrize(('gain', 'offset'), [(1.2, 0), (1, 3)])
@pytest.mark.thorough
def test_a_sensor_that_reads_high_does_not_make_its_wing_the_peak(gain, offset):
    def field(trial, at):
        return trial.rng.normal(max(bump(at, TOP), 0.87 * bump(at, (2.5, 7.5))), 0.04)

    crew = Team([Member(field, 0), Member(lambda t, at: offset + gain * field(t, at), 2)])
    crew.until(lambda: all(member.status['best'] and member.status['best']['probability'] > 0.9
                           for member in crew.members))
    assert all(math.dist(member.best, TOP) < 1.6 for member in crew.members)
    learnt = crew.members[0].team['mates']['r2']
    assert learnt['gain'] + learnt['offset'] == pytest.approx(gain + offset, abs=0.06)  # at the top


def test_a_noisier_sensor_is_not_taken_for_one_that_reads_high():
    crew = Team([Member(lambda t, _: t.rng.normal(0, 0.04), 0),
                 Member(lambda t, _: t.rng.normal(0, 0.12), 1)])
    for _ in range(40):
        crew.run(1)
        assert all(mate['gain'] == 1 for member in crew.members
                   for mate in member.team['mates'].values())


@pytest.mark.parametrize(('why', 'bad'), [
    ('stuck', lambda *_: 5.0),
    pytest.param('wild', lambda t, _: t.rng.normal(0, 20), marks=pytest.mark.thorough)])
def test_a_bad_sensor_is_named_and_left_out(why, bad):
    crew = Team([Member(read, 0), Member(read, 1), Member(bad, 2)])
    sound, _, faulty = crew.members
    crew.until(lambda: sound.team['left_out'] == {'r2': why} and faulty.state is State.HALTED)
    assert f'the sensor of r2 is {why}' in sound.status['detail']
    crew.until(lambda: sound.status['best']['probability'] > 0.9)
    assert sound.never_sure_of_a_wrong_place(TOP)


@pytest.mark.thorough
@pytest.mark.parametrize('seed', [0, 3])
def test_a_nook_that_one_robot_has_cleared_is_clear_for_its_mate(seed):
    boxes = np.random.default_rng(seed).uniform((3, 0, 0.2), (11, 7, 1.4), (10, 3))
    cluttered = floor(12, 8, *((x, y, x + width, y + 1.6 - width) for x, y, width in boxes))
    crew = Team([Member(lambda t, _: t.rng.normal(0, 0.02), index, cluttered, threshold=0.5,
                        autostart=not index) for index in range(2)])
    sweeper, listener = crew.members
    crew.until(lambda: sweeper.state is State.FINISHED)
    crew.run(5)
    listener.mission.resume()
    crew.until(lambda: listener.state is State.FINISHED)
    assert (listener.status['verdict'], listener.status['distance']) == ('clear', 0)


@pytest.mark.thorough
def test_a_robot_that_is_done_stands_by_until_its_mate_is():
    crew = Team([Member(leaks(), 0, threshold=0.5, search_polygon=[0, 0, 3, 0, 3, 3, 0, 3]),
                 Member(leaks(), 1, threshold=0.5)])
    done, busy = crew.members
    crew.until(lambda: done.state is State.FINISHED)
    assert busy.status['cleared'] == 1


@pytest.mark.thorough
def test_a_mate_whose_sensor_is_dead_clears_nothing():
    crew = Team([Member(read, 0, threshold=0.5),
                 Member(lambda t, at: read(t, at) * (t.time < 10), 1, threshold=0.5)])
    crew.until(lambda: crew.members[0].state is State.FINISHED)
    assert crew.members[0].status['verdict'] != 'clear'


@pytest.mark.thorough
def test_a_restart_of_a_teams_sweep_trusts_no_old_reading():
    crew = Team([Member(lambda t, at: t.noisy(0), index, threshold=0.5) for index in range(2)])
    crew.until(lambda: all(each.state is State.FINISHED for each in crew.members))
    assert {each.status['verdict'] for each in crew.members} == {'clear'}
    for member in crew.members:
        member.read = read
    crew.members[0].mission.restart()
    crew.run(1)
    crew.until(lambda: crew.members[0].state is State.FINISHED)
    assert len(crew.members[0].status['hotspots']) == 1


def test_a_team_explores_with_a_map_each():
    grid = two_rooms()
    crew = Team([Member(lambda t, at: t.noisy(bump(at)), index, grid, explore=True, confidence=0.9)
                 for index in range(2)])
    for member in crew.members:
        member.lidar = Lidar(grid, 3)
        member.start()
    crew.until(lambda: all(each.state is State.FINISHED for each in crew.members))
    assert len(crew.at((8.5, 4.5))) == 1
    assert not any(member.team['dropped'] for member in crew.members)


@pytest.mark.thorough
def test_a_peak_that_is_carried_off_is_dropped_by_all():
    def moving(trial, at):
        return trial.noisy(bump(at, TOP if trial.time < 200 else (2.5, 6.5)))

    crew = Team([Member(moving, index) for index in range(2)])
    crew.run(215)
    crew.until(lambda: all(member.status['best'] and math.dist(member.best, (2.5, 6.5)) < 1.6
                           for member in crew.members), 200)


def message_of(**settings):
    sender = Member(read, 1, **settings)
    sender.run(3)
    return sender.mission.take_messages()[-1]


@pytest.mark.parametrize(('cause', 'message'), [
    ('malformed', lambda: b''), ('malformed', lambda: message_of()[:-3]),
    ('oversized', lambda: message_of() + bytes(10 ** 6)),
    ('version', lambda: b'forage\x01' + message_of()[7:]),
    ('version', lambda: b'forage\x03' + message_of()[7:]),
    ('own_name', lambda: message_of(robot_name='r0')),
    ('other_sensor', lambda: message_of(minimize=True)),
    ('other_map', lambda: message_of(grid=floor(11, 7, (4, 0, 4.2, 5), (7, 2, 7.2, 7))))])
def test_a_bad_message_is_counted_and_dropped_with_a_warning(cause, message):
    member, message = Member(read, 0), message()
    member.run(1)
    for _ in range(3):
        member.mission.on_message(message, member.time)
    warning, = member.of(Fault, member.run(1))
    assert 'a message of the team was dropped' in warning.text
    assert (member.team['dropped'], member.team['mates']) == ({cause: 3}, {})


SOUND = zlib.decompress(message_of(threshold=-1)[11:])


@settings(max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(0, len(SOUND) - 1), st.integers(0, 255)), max_size=4))
def test_no_content_with_a_right_checksum_can_crash_a_mission(changes):
    body = bytearray(SOUND)
    for at, byte in changes:
        body[at] = byte
    body = zlib.compress(body)
    content = struct.pack('<6sBI', b'forage', 2, zlib.crc32(body)) + body
    member = Member(read, 0, floor(5, 4), threshold=0.5)
    member.show_map(HALL)
    member.run(0.5)
    member.mission.on_message(bytes(content), member.time)
    member.run(2)
    assert not np.isinf(member.mission.estimates()).any()
    assert member.status['verdict'] != 'clear'
    member.restart()


@pytest.mark.parametrize(('parameters', 'words'), [
    ({}, 'needs a robot_name'), ({'robot_name': 'a', 'patrol': True}, 'cannot be used with')])
def test_what_a_team_needs_is_named(parameters, words):
    with pytest.raises(ValueError, match=words):
        Mission(team='a', **parameters)


@pytest.mark.thorough
def test_mates_place_readings_where_the_robot_stood_and_not_where_it_entered_the_square():
    crew = team(2)
    crew.until(lambda: crew.at(TOP, 0.3) and crew.members[0].status['verdict'] == 'found', 200)
    crew.run(120)
    holder, = (member for member in crew.members if member.team['role'] == 'hold')
    other, = set(crew.members) - {holder}
    rows = other.mission._knowledge.field.shared.rows()
    near = np.hypot(rows['x'] - holder.best[0], rows['y'] - holder.best[1])
    assert rows['count'][near < 0.02].sum() > 0.7 * rows['count'][near < 0.5].sum()


@pytest.mark.parametrize('origins', [(1, 2), (2, 1)])
def test_no_sample_of_the_noise_spans_two_robots_whichever_origins_they_draw(origins):
    squares = np.array([(origin, pull) for origin in origins for pull in range(3)],
                       [('origin', int), ('pull', int)])
    head_to_tail = np.column_stack([np.arange(6), np.zeros(6)])
    threes = _threes(head_to_tail, squares, np.ones(6, bool), 1.0)
    assert sorted(threes.tolist()) == [[0, 1, 2], [3, 4, 5]]
