"""Describes sim.launch.py to launch_testing. Import it only once that is known to be there."""

import os
from pathlib import Path

import yaml
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch_testing.actions import ReadyToTest

from . import ROOT
from .installed import environment_with_package


def sim_launch(folder, config, parameters, **arguments):
    """It runs on a copy of the `config` file in the `folder`, with these `parameters` changed."""
    os.environ.update(environment_with_package(Path(folder)))
    settings = yaml.safe_load((ROOT / 'config' / config).read_text())
    settings['/**']['ros__parameters'].update(parameters)
    file = Path(folder, config)
    file.write_text(yaml.safe_dump(settings))
    given = [(name, str(value)) for name, value in {**arguments, 'params_file': file}.items()]
    return LaunchDescription([
        IncludeLaunchDescription(str(ROOT / 'launch/sim.launch.py'), launch_arguments=given),
        ReadyToTest()])
