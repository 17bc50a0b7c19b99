import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT
from support.faults import Trial
from support.fuzz import edited, edits

from forage_bandit._checks import InputError
from forage_bandit._cli.main import main
from forage_bandit._mission.events import Fault
from forage_bandit._report.replay import Replay
from forage_bandit._report.stories import story_of
from forage_bandit._storage import run_log
from forage_bandit._storage.log_reader import read_log
from forage_bandit._storage.recorder import Recorder

RELEASED = (ROOT / 'test/storage/log_v1.jsonl').read_text().splitlines(True)


def write(path, *texts, state=''):
    recorder = Recorder(state, str(path), {'seed': 1})
    for text in texts:
        recorder.note(Fault(text))
    recorder.write(lambda: b'state', wait=True)
    recorder.close()


def record_run(path, seconds=60, clock_step=0.0):
    trial = Trial()
    recorder = Recorder('', str(path), asdict(trial.settings))
    for tick in range(4 * seconds):
        trial.time += clock_step * (tick == 100)
        events = trial.step()
        recorder.tick(trial.time)
        for event in events:
            recorder.note(event)
    recorder.record({'type': 'status', **trial.status})
    recorder.write(trial.mission.save, wait=True)
    run_log.append(path, [run_log.truth_record(trial.scorer.waypoints, trial.scorer.truth,
                                               [(0, 0), (60, 30)], 60)])
    return trial


@pytest.fixture(scope='module')
def logs(tmp_path_factory):
    """The lines of a log of each version."""
    path = tmp_path_factory.mktemp('log') / 'log'
    record_run(path)
    return {5: path.read_text().splitlines(True)} | {
        version: (ROOT / f'test/storage/log_v{version}.jsonl').read_text().splitlines(True)
        for version in (1, 2, 3, 4)}


def texts(path):
    return [record['text'] for record in read_log(path).records if 'text' in record]


def replay_of(lines, folder):
    (folder / 'log').write_text(''.join(lines))
    return Replay.of(read_log(folder / 'log'))


def test_a_log_cut_anywhere_reads_and_can_be_added_to(tmp_path):
    path, state = tmp_path / 'log', tmp_path / 'state'
    write(path, 'a', 'b')
    whole = path.read_bytes()
    state.touch()
    for end in range(len(whole)):
        path.write_bytes(whole[:end])
        write(path, 'c', state=str(state))
        assert texts(path) == [*'ab'[:max(0, whole[:end + 1].count(b'\n') - 1)], 'c']


def test_a_fresh_run_in_the_same_file_is_read_alone(tmp_path):
    write(tmp_path / 'log', 'a')
    write(tmp_path / 'log', 'b')
    assert texts(tmp_path / 'log') == ['b']


def test_of_two_foragers_with_one_log_the_later_is_read(tmp_path):
    earlier = Recorder('', str(tmp_path / 'log'), {})
    earlier.write(bytes, wait=True)
    write(tmp_path / 'log', 'b')
    earlier.note(Fault('a'))
    earlier.write(bytes, wait=True)
    assert texts(tmp_path / 'log') == ['b']


def test_the_replay_believes_what_the_mission_did(tmp_path):
    estimates = record_run(tmp_path / 'log').mission.estimates()
    replay = Replay.of(read_log(tmp_path / 'log'))
    # The log merges the readings of a pull in each square, so their weights differ a little.
    assert (abs(replay.field().values - estimates[:, 2]) < estimates[:, 3]).all()


def test_version_1_opens_and_can_be_resumed(logs, tmp_path):
    replay = replay_of(RELEASED, tmp_path)
    track = replay.main
    assert (track.pulls, np.ptp(track.series()['time']), track.log.damaged_lines) == (120, 113, 0)
    assert story_of(replay).finding().endswith('at (8.45, 4.45).')
    resumed = logs[5][0].replace('"resumed": false', '"resumed": true')
    both = replay_of([*RELEASED, resumed, *logs[5][1:]], tmp_path)
    assert both.end == pytest.approx(113 + 60, abs=2)


def test_version_2_opens(logs, tmp_path):
    replay = replay_of(logs[2], tmp_path)
    assert (replay.main.pulls, replay.main.log.damaged_lines) == (54, 0)
    assert story_of(replay).finding().endswith('at (7.45, 4.45).')


def test_version_3_opens_with_its_alarm_and_its_voided_readings(logs, tmp_path):
    replay = replay_of(logs[3], tmp_path)
    assert (replay.main.pulls, replay.main.log.damaged_lines) == (219, 0)
    story = story_of(replay)
    assert [(place.mark.name, place.note.startswith('Alarm')) for place in story.places] == [
        ('Hot spot 1', False), ('Hot spot 2', True)]
    assert 'there is an alarm at' in story.finding()
    assert story.next_step().startswith('Attend to the alarm')
    assert 0 < replay.now.log.store.rows()['spike'].astype(bool).mean() < 0.5


def test_version_4_opens_with_its_exceedance(logs, tmp_path):
    replay = replay_of(logs[4], tmp_path)
    assert (replay.main.pulls, replay.main.log.damaged_lines) == (31, 0)
    assert [round(each.value) for each in replay.claim.exceedances] == [500]


def test_records_that_version_1_wrote_twice_count_once(tmp_path):
    lines = [*RELEASED[:60], '{"type": "pu\n', *RELEASED[40:]]
    assert replay_of(lines, tmp_path).main.pulls == 120


@pytest.mark.parametrize('version', [1, 2, 3, 4, 5])
@pytest.mark.parametrize('cut', [3, 12, 40, 300])
def test_a_cut_start_line_does_not_merge_two_runs(logs, tmp_path, version, cut):
    lines = logs[version]
    with pytest.raises(InputError, match='the line that starts the last run is damaged'):
        replay_of([*lines, lines[0][:cut] + '\n', *(line.replace('"run": "', '"run": "2')
                                                    for line in lines[1:])], tmp_path)


def test_a_step_of_the_clock_makes_no_run_of_years(tmp_path):
    record_run(tmp_path / 'stepped', clock_step=1.79e9)
    assert Replay.of(read_log(tmp_path / 'stepped')).end == pytest.approx(60, abs=3)
    later = [json.dumps(record | {'time': record['time'] + 1.79e9}) + '\n'
             for record in map(json.loads, RELEASED[80:])]
    assert replay_of(RELEASED[:80] + later, tmp_path).end == pytest.approx(113, abs=2)


def test_any_changed_character_of_a_map_is_noticed(tmp_path):
    line = RELEASED[1]
    for at in range(line.index('"data": "') + 9, len(line) - 6):
        changed = line[:at] + ('A' if line[at] != 'A' else 'z') + line[at + 1:]
        try:
            grid = replay_of([RELEASED[0], changed, *RELEASED[2:]], tmp_path).patches.grid
        except InputError as error:
            assert '1 damaged lines' in str(error)
        else:  # padding bits carry nothing
            assert (grid.data == Trial().grid.data).all()


@pytest.mark.thorough
@settings(max_examples=20)
@given(version=st.sampled_from([1, 2, 3, 4, 5]), choice=st.integers(0, 99), edit=edits)
@pytest.mark.filterwarnings('error::RuntimeWarning')
def test_an_edited_log_gives_a_report_or_a_message(logs, tmp_path, version, choice, edit):
    records = list(map(json.loads, logs[version]))
    lasts = list({record['type']: at for at, record in enumerate(records)}.values())
    at = lasts[choice % len(lasts)]
    records[at] = edited(records[at], edit)
    (tmp_path / 'log').write_text(''.join(json.dumps(record) + '\n' for record in records))
    assert main(['report', str(tmp_path / 'log')]) in (0, 1)


def test_other_files_and_later_versions_are_refused(tmp_path):
    path = tmp_path / 'log'
    path.write_text('my notes\n')
    for use in (run_log.check_appendable, read_log):
        with pytest.raises(InputError, match='not a forage_bandit log'):
            use(path)
    path.unlink()
    run_log.append(path, [run_log.start_record({}, False) | {'version': 7}])
    with pytest.raises(InputError, match='version 7'):
        read_log(path)


def test_a_fault_of_ours_in_the_writer_is_not_lost(tmp_path):
    recorder = Recorder('', str(tmp_path / 'log'), {})
    recorder.record({'type': 'fault', 'text': object()})
    recorder.write(bytes)
    with pytest.raises(TypeError, match='not JSON serializable'):
        recorder.write(bytes, wait=True)


def test_a_state_that_cannot_be_written_is_reported_and_tried_again(tmp_path):
    state = tmp_path / 'state'
    recorder = Recorder(str(state), '', {})
    recorder.write(lambda: b'old', wait=True, asked=True)
    (tmp_path / 'state.partial').symlink_to('/dev/full')
    recorder.write(lambda: b'new', wait=True, asked=True)
    assert 'No space left' in recorder.problems['state_file']
    assert state.read_bytes() == b'old'
    recorder.write(lambda: b'new', wait=True, asked=True)
    assert (recorder.problems, state.read_bytes()) == ({}, b'new')
