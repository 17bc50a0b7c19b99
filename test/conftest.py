import os
import random
import secrets
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from forage_bandit._ros.sim.run import loopback_only

sys.path.insert(0, str(Path(__file__).parent))  # Humble's pytest has no `pythonpath` option
from support import domains

settings.register_profile('seeded', derandomize=True, deadline=None, database=None,
                          suppress_health_check=list(HealthCheck))
settings.load_profile('seeded')


@pytest.fixture(autouse=True)
def seeded_origins(monkeypatch):
    """Robots draw their origins at random, and those order a team's evidence."""
    stream = random.Random(0)
    monkeypatch.setattr(secrets, 'randbits', stream.getrandbits)
    monkeypatch.setattr(secrets, 'randbelow', stream.randrange)


@pytest.fixture(scope='session')
def chromium(tmp_path_factory):
    from support.browser import browser
    with browser(tmp_path_factory.mktemp('profile')) as opened:
        yield opened


def pytest_addoption(parser):
    parser.addoption('--thorough', action='store_true', help='also more seeds and the longest runs')
    parser.addoption('--missions', type=int, help='of the fault campaign')
    parser.addoption('--kills', type=int, default=3, help='of the forager, with SIGKILL')


def pytest_configure():
    """Keep DDS on loopback and in a domain of its own, before any node starts."""
    os.environ.update(loopback_only(), ROS_PYTHON_CHECK_FIELDS='1')  # as Humble always checks
    os.environ['ROS_DOMAIN_ID'] = domains.new_domain()


def _module_alone(outcome, parent, **path):
    """launch_testing's plugin imports each module while pytest lists the folder. A module that
    skipped itself there would take the whole folder with it, so it is left to pytest instead."""
    if outcome.excinfo and isinstance(outcome.excinfo[1], pytest.skip.Exception):
        outcome.force_result(pytest.Module.from_parent(parent, **path))


if hasattr(pytest, 'version_tuple'):
    @pytest.hookimpl(hookwrapper=True)
    def pytest_pycollect_makemodule(module_path, parent):
        _module_alone((yield), parent, path=module_path)
else:  # Humble has pytest 6.
    @pytest.hookimpl(hookwrapper=True)
    def pytest_pycollect_makemodule(path, parent):
        _module_alone((yield), parent, fspath=path)


def pytest_collection_modifyitems(config, items):
    if not config.getoption('thorough'):
        config.hook.pytest_deselected(
            items=[item for item in items if item.get_closest_marker('thorough')])
        items[:] = [item for item in items if not item.get_closest_marker('thorough')]


def pytest_unconfigure():
    domains.reserved.close()
