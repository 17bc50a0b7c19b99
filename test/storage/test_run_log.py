import pytest
from support import ROOT
from support.floors import two_rooms

from forage_bandit._maps.grid import same_grid
from forage_bandit._mission.events import Fault
from forage_bandit._report.story import Story
from forage_bandit._storage import run_log


def write(path, *texts, resumed=False):
    run_log.append(path, [run_log.start_record({'seed': 1}, resumed),
                          *(run_log.event_record(Fault(text), 0.0) for text in texts)])


def texts(path):
    return [record['text'] for record in run_log.read_log(path).records]


def test_a_log_cut_anywhere_reads_and_can_be_added_to(tmp_path):
    path = tmp_path / 'log'
    write(path, 'a', 'b')
    whole = path.read_bytes()
    for end in range(len(whole)):
        path.write_bytes(whole[:end])
        run_log.check_appendable(path)
        write(path, 'c', resumed=True)
        assert texts(path) == [*'ab'[:max(0, whole[:end + 1].count(b'\n') - 1)], 'c']


def test_a_fresh_run_in_the_same_file_is_read_alone(tmp_path):
    write(tmp_path / 'log', 'a')
    write(tmp_path / 'log', 'b')
    assert texts(tmp_path / 'log') == ['b']


def test_a_map_comes_back_whole():
    grid = two_rooms()
    assert same_grid(run_log.recorded_grid(run_log.grid_record('map', grid, 0)), grid)


def test_version_1_opens():
    story = Story(run_log.read_log(ROOT / 'test/storage/log_v1.jsonl'))
    assert len(story.values) == 120
    assert story.facts()['Best spot'] == '(8.45, 4.45)'


def test_other_files_and_later_versions_are_refused(tmp_path):
    path = tmp_path / 'log'
    path.write_text('my notes\n')
    for use in (run_log.check_appendable, run_log.read_log):
        with pytest.raises(ValueError, match='not a forage_bandit log'):
            use(path)
    path.unlink()
    run_log.append(path, [run_log.start_record({}, False) | {'version': 2}])
    with pytest.raises(ValueError, match='version 2'):
        run_log.read_log(path)
