"""What several test files, and the benchmarks, share."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def published(name):
    """A published map or survey from the folder `shared` beside the checkout."""
    path = ROOT.parent / 'shared' / name
    if not path.exists():
        pytest.skip(f'the published file {name} is not beside the checkout')
    return path


def the_rest_if_thorough(usually, cases):
    """Only the first so many cases run without `--thorough`."""
    return [pytest.param(*case if isinstance(case, tuple) else [case],
                         marks=[pytest.mark.thorough] * (index >= usually))
            for index, case in enumerate(cases)]


def seeds(count, usually=1):
    return the_rest_if_thorough(usually, range(count))
