"""sim.launch.py under launch_testing."""

import tempfile
import unittest

import pytest

pytest.importorskip('launch_testing')

from launch_testing import post_shutdown_test
from launch_testing.asserts import assertExitCodes
from support.ros import Probe, executor
from support.scenario import SPEED, STEPS, Scenario
from support.sim_launch import sim_launch


@pytest.mark.launch_test
def generate_test_description():
    folder = tempfile.TemporaryDirectory()
    return sim_launch(folder.name, 'sim.yaml', {'autostart': False}, steps=STEPS, speed=SPEED,
                      seed=1), {'folder': folder}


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

    def test_a_summary_is_printed(self, proc_output):
        assert any(b'distance driven' in output.text for output in proc_output)
