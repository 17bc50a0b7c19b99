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


def seeds(count, usually=1):
    """The rest run only with `--thorough`."""
    return [pytest.param(seed, marks=[pytest.mark.thorough] * (seed >= usually))
            for seed in range(count)]
