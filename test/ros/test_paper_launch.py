"""sim.launch.py with config/paper.yaml, whose choices must be the paper's."""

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
from support import ROOT
from support.floors import floor, save_map
from support.installed import environment_with_package
from support.paper import checked_blocks, records_of

from forage_bandit import build_patches

ROOM, NOISE = floor(6, 4), 0.25


@pytest.mark.launch_test
def generate_test_description():
    folder = tempfile.TemporaryDirectory()
    os.environ.update(environment_with_package(Path(folder.name)))
    settings = yaml.safe_load((ROOT / 'config/paper.yaml').read_text())
    settings['/**']['ros__parameters']['noise_std'] = NOISE
    file = Path(folder.name, 'paper.yaml')
    file.write_text(yaml.safe_dump(settings))
    arguments = {'steps': '200', 'speed': '50', 'params_file': str(file),
                 'map': str(save_map(ROOM, Path(folder.name))),
                 'log_file': str(Path(folder.name, 'run.jsonl'))}
    return LaunchDescription([
        IncludeLaunchDescription(str(ROOT / 'launch/sim.launch.py'),
                                 launch_arguments=arguments.items()),
        ReadyToTest()]), {'folder': folder}


class TestMission(unittest.TestCase):
    def test_it_is_played_to_its_end(self, proc_output):
        proc_output.assertWaitFor('distance driven', stream='stdout', timeout=120)


@post_shutdown_test()
class TestLog(unittest.TestCase):
    def test_every_block_is_the_papers(self, folder):
        waypoints = build_patches(ROOM, patch_size=2.0)._cells.waypoints
        assert checked_blocks(records_of(Path(folder.name, 'run.jsonl')), waypoints, NOISE) > 20
