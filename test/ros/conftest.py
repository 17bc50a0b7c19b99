import itertools
import os

import pytest
from support.domains import new_domain

_names = (f'/robot{number}' for number in itertools.count())
# The simulated robot of a test is quick, so the forager is told to be too.
QUICK = {'sample_period': 0.1, 'goal_timeout': 3, 'retry_after': 2, 'takeover_wait': 1}


@pytest.fixture(scope='module', autouse=True)
def own_domain():
    """An action server may outlive its node, and a later simulation would take it for a robot's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv('ROS_DOMAIN_ID', new_domain())
        yield


@pytest.fixture
def new_probe():
    from support.ros import Probe, executor
    with executor() as spinner:
        yield lambda namespace=None: Probe(namespace or next(_names), spinner)


@pytest.fixture
def probe(new_probe):
    return new_probe()


@pytest.fixture
def robot(probe):
    from support.robot import Robot
    return Robot(probe)


@pytest.fixture
def processes():
    started = []
    yield started
    for process in started:
        process.kill()
        print(process.output)


@pytest.fixture
def start(probe, processes, tmp_path):
    """Starts a node of the product."""
    from support.ros import Process

    def start(name='forager', beside=probe, **parameters):
        processes.append(Process.of_node(beside, tmp_path, name, **QUICK | parameters))
        return processes[-1]
    return start


@pytest.fixture(scope='session')
def provide(tmp_path_factory):
    """Makes an interface package importable."""
    from support import interfaces
    folder = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        yield lambda package: interfaces.provide(
            package, folder.parent if 'PYTEST_XDIST_WORKER' in os.environ else folder, patch)


@pytest.fixture(scope='session')
def nav2_server(provide):
    """The scripted server's class."""
    provide('nav2_msgs')
    from support.nav2 import ScriptedNav2
    return ScriptedNav2
