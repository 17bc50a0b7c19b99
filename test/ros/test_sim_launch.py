"""sim.launch.py under launch_testing."""

import tempfile
import unittest
from pathlib import Path

import pytest

pytest.importorskip('launch_testing')

from launch_testing import post_shutdown_test
from launch_testing.asserts import assertExitCodes
from support.ros import Probe, executor
from support.scenario import SPEED, STEPS, Scenario
from support.sim_launch import sim_launch

from forage_bandit._storage.log_reader import read_log


@pytest.mark.launch_test
def generate_test_description():
    folder = tempfile.TemporaryDirectory()
    return sim_launch(folder.name, 'sim.yaml', {'autostart': False}, steps=STEPS, speed=SPEED,
                      seed=1, log_file=f'{folder.name}/run.jsonl', serial_number='0012345',
                      calibration_date='2026-05-01'), {'folder': folder}


class TestMission(unittest.TestCase):
    def test_it_is_played_to_its_end(self):
        with executor() as spinner:
            scenario = Scenario(Probe('/', spinner))
            scenario.play()
        scenario.check()


@post_shutdown_test()
class TestEnd(unittest.TestCase):
    def test_every_process_exits_cleanly(self, proc_info):
        assert len(proc_info.process_names()) == 5
        assertExitCodes(proc_info)

    def test_a_serial_number_and_a_date_stay_as_they_were_typed(self, folder):
        settings = read_log(Path(folder.name, 'run.jsonl')).settings
        assert (settings['serial_number'], settings['calibration_date']) == ('0012345',
                                                                             '2026-05-01')

    def test_a_summary_is_printed(self, proc_output):
        assert any(b'distance driven' in output.text for output in proc_output)
