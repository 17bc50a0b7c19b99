"""sim.launch.py with config/paper.yaml, whose choices must be the paper's."""

import tempfile
import unittest
from pathlib import Path

import pytest

pytest.importorskip('launch_testing')

from launch_testing import post_shutdown_test
from support.floors import floor, save_map
from support.paper import checked_blocks, records_of
from support.sim_launch import sim_launch

from forage_bandit import build_patches

ROOM, NOISE = floor(6, 4), 0.25


@pytest.mark.launch_test
def generate_test_description():
    folder = tempfile.TemporaryDirectory()
    return sim_launch(folder.name, 'paper.yaml', {'noise_std': NOISE}, steps=200, speed=50,
                      map=save_map(ROOM, Path(folder.name)),
                      log_file=Path(folder.name, 'run.jsonl')), {'folder': folder}


class TestMission(unittest.TestCase):
    def test_it_is_played_to_its_end(self, proc_output):
        proc_output.assertWaitFor('distance driven', stream='stdout', timeout=120)


@post_shutdown_test()
class TestLog(unittest.TestCase):
    def test_every_block_is_the_papers(self, folder):
        waypoints = build_patches(ROOM, patch_size=2.0)._cells.waypoints
        assert checked_blocks(records_of(Path(folder.name, 'run.jsonl')), waypoints, NOISE) > 20
