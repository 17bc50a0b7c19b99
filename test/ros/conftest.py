import importlib.util
import itertools
import shutil
import sysconfig
from pathlib import Path

import pytest

_names = (f'/robot{number}' for number in itertools.count())
# The simulated robot of a test is quick, so the forager is told to be too.
QUICK = {'sample_period': 0.1, 'goal_timeout': 3, 'retry_after': 2, 'takeover_wait': 1}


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
def nav2_server(tmp_path_factory):
    """The scripted server's class, once its interface package can be imported."""
    from support import nav2_interface
    with pytest.MonkeyPatch.context() as patch:
        if importlib.util.find_spec('nav2_msgs') is None:
            pytest.importorskip('rosidl_adapter', reason='nav2_msgs cannot be built without rosidl')
            if not (shutil.which('cmake') and shutil.which('c++')
                    and Path(sysconfig.get_path('include'), 'Python.h').exists()):
                pytest.skip("nav2_msgs cannot be built without cmake, C++ and Python's headers")
            folder = tmp_path_factory.mktemp('nav2_msgs')
            nav2_interface.build(folder)
            nav2_interface.use(folder, patch)
        from support.nav2 import ScriptedNav2
        yield ScriptedNav2
