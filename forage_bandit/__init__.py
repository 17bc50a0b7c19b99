"""Find and stay at the richest spot of a map. Public are these names and `forage_bandit.bounds`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._bandits.policies.decision import Rated, Rationale
    from ._bandits.policy import Best, Policy, make_policy
    from ._maps.grid import Grid, MapError
    from ._maps.loader import MapWarning, load_map
    from ._maps.patches import Patches, build_patches
    from ._mission.mission import Mission
    from ._sim.bandit import Run, simulate
    from ._storage.logged_mission import LoggedMission

__version__ = '1.0.0'
__all__ = ['Best', 'Grid', 'LoggedMission', 'MapError', 'MapWarning', 'Mission', 'Patches',
           'Policy', 'Rated', 'Rationale', 'Run', 'build_patches', 'load_map', 'make_policy',
           'simulate']

_HOMES = ('_maps.patches', '_maps.loader', '_bandits.policy', '_bandits.policies.decision',
          '_mission.mission', '_sim.bandit', '_storage.logged_mission')


def __getattr__(name: str) -> Any:
    """Import on first use, so that the nodes can limit numpy's threads before it loads."""
    if name in __all__:
        modules = (import_module(f'.{home}', __name__) for home in _HOMES)
        globals()[name] = next(getattr(module, name) for module in modules if hasattr(module, name))
        return globals()[name]
    raise AttributeError(f'module {__name__!r} has no attribute {name!r}')


def __dir__() -> list[str]:
    return __all__
