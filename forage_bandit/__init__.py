"""Find and stay at the richest spot of a map. Only the names listed here are public."""

from ._maps.grid import Grid, MapError
from ._maps.loader import MapWarning, load_map
from ._maps.patches import Patches, build_patches
from ._bandits.policy import Policy, make_policy
