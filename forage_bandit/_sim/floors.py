"""The floor that a simulation runs on."""

from .._maps.grid import Grid
from .._maps.loader import load_map
from .demo import demo_floor
from .kinds import KINDS
from .survey import footprint
from .survey_file import read_survey


def sim_floor(map_file: str, field: str = 'gas', column: str = '') -> Grid:
    """The named map; without one, the ground that a survey covers, or else the demo floor."""
    if map_file:
        return load_map(map_file)
    return demo_floor() if field in KINDS else footprint(read_survey(field, column))
