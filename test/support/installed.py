"""Lets launch find the package's nodes when colcon has not installed it."""

import os
import sys

from ament_index_python import get_packages_with_prefixes

from forage_bandit._ros.sim.settings import MODULES

from . import ROOT


def environment_with_package(prefix):
    if 'forage_bandit' in get_packages_with_prefixes():
        return {}
    for folder in ('share/ament_index/resource_index/packages', 'lib/forage_bandit'):
        (prefix / folder).mkdir(parents=True)
    (prefix / 'share/ament_index/resource_index/packages/forage_bandit').touch()
    for node, module in (MODULES | {'forage': 'forage_bandit'}).items():
        script = prefix / 'lib/forage_bandit' / node
        script.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m {module} "$@"\n')
        script.chmod(0o755)
    return {'AMENT_PREFIX_PATH': f'{prefix}:{os.environ["AMENT_PREFIX_PATH"]}',
            'PYTHONPATH': f'{ROOT}:{os.environ.get("PYTHONPATH", "")}'}
