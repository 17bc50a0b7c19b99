"""What a search wants read next."""

from typing import NamedTuple

from ..._bandits.arms import Routes
from ..._bandits.policies.decision import Scores
from ..._checks import Point


class Decision(NamedTuple):
    goal: int  # A patch.
    routes: Routes | None  # If they were needed to find the goal.
    chosen_by: str  # As in the status.
    scores: Scores | None = None  # If the policy's limits chose it.
    role: str = 'tour'  # The part in its team that this gives the robot.
    aim: Point | None = None  # The very spot to read at, if the goal's waypoint will not do.
