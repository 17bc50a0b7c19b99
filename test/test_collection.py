"""What the suite itself must do."""

import subprocess
import sys

import pytest
from support import ROOT


def test_a_module_that_skips_leaves_the_launch_tests_of_its_folder():
    pytest.importorskip('launch_testing')
    without_tf = "import sys, pytest; sys.modules['tf2_ros'] = None; pytest.main()"
    listed = subprocess.run([sys.executable, '-c', without_tf, '--collect-only', '-q', '--thorough',
                             'test/ros'], cwd=ROOT, text=True, capture_output=True).stdout
    assert "could not import 'tf2_ros'" in listed
    assert 'test/ros/test_sim_launch.py::' in listed
