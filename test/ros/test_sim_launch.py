"""sim.launch.py under launch_testing."""

import os
import tempfile
import unittest
from pathlib import Path

import pytest

pytest.importorskip('launch_testing')

import yaml
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch_testing import post_shutdown_test
from launch_testing.actions import ReadyToTest
from launch_testing.asserts import assertExitCodes
from support import ROOT
from support.installed import environment_with_package
from support.ros import Probe, executor
from support.scenario import SPEED, STEPS, Scenario


@pytest.mark.launch_test
def generate_test_description():
    folder = tempfile.TemporaryDirectory()
    os.environ.update(environment_with_package(Path(folder.name)))
    settings = yaml.safe_load((ROOT / 'config/sim.yaml').read_text())
    settings['/**']['ros__parameters']['autostart'] = False
    file = Path(folder.name, 'sim.yaml')
    file.write_text(yaml.safe_dump(settings))
    arguments = {'steps': str(STEPS), 'speed': str(SPEED), 'seed': '1', 'params_file': str(file)}
    return LaunchDescription([
        IncludeLaunchDescription(str(ROOT / 'launch/sim.launch.py'),
                                 launch_arguments=arguments.items()),
        ReadyToTest()]), {'folder': folder}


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
