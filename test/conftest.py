import os
import random
from contextlib import ExitStack

from hypothesis import HealthCheck, settings

from forage_bandit._threads import limit_blas_threads

limit_blas_threads()
settings.register_profile('seeded', derandomize=True, deadline=None, database=None,
                          suppress_health_check=list(HealthCheck))
settings.load_profile('seeded')

_session = ExitStack()


def pytest_configure():
    """Keep DDS on loopback and in a domain of its own, before any node starts."""
    os.environ['ROS_AUTOMATIC_DISCOVERY_RANGE'] = 'LOCALHOST'
    if os.environ.get('ROS_DISTRO') == 'humble':
        os.environ['ROS_LOCALHOST_ONLY'] = '1'
    try:
        import domain_coordinator
        domain = _session.enter_context(domain_coordinator.domain_id())
    except ImportError:
        domain = random.SystemRandom().randint(1, 101)
    os.environ['ROS_DOMAIN_ID'] = str(domain)


def pytest_unconfigure():
    _session.close()
