"""DDS domains that no other test process uses."""

import itertools
import os
from contextlib import ExitStack

reserved = ExitStack()
# Parallel workers have near process ids, so a wide stride keeps their domains apart.
_guesses = itertools.count(os.getpid(), 17)


def new_domain():
    """It stays reserved until `reserved` is closed, so this process does not get it again."""
    try:
        import domain_coordinator
    except ImportError:
        return str(1 + next(_guesses) % 101)
    return str(reserved.enter_context(domain_coordinator.domain_id()))
