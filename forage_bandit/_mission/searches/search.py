"""What every kind of search offers. A new kind needs only `claim` and `next_goal`."""

from abc import ABC, abstractmethod

import numpy as np

from ..._checks import Point
from ..belief.knowledge import Knowledge
from ..belief.situation import Situation
from ..events import BestSpot, Claim
from ..inputs.strays import HighReading
from ..reasons import Remark
from ..records import OverRange, Record, Silent, Unrepeated
from ..team.teammates import Teammates
from ..touring.decision import Decision
from ..touring.touring import Touring


class Search(ABC):
    """It makes its claim from the evidence, and says what it wants read.

    `best` is always the best spot as the status gives it.
    """

    steers_by_best = False  # Its goals follow the best spot, so that must always be up to date.
    names_the_best = False  # The best spot is its answer.
    rereads = True  # A reading that is far out of line is taken again at once.
    # The records that a restart withdraws, since nothing in the search would.
    lapsing: tuple[type[Record], ...] = Silent, Unrepeated, OverRange

    def __init__(self) -> None:
        self.touring = Touring()
        self.recorded = False  # The readings are those of a recording, so no more will come.

    # What it claims.

    @abstractmethod
    def claim(self, now: Situation, best: BestSpot | None) -> Claim:
        """It is asked for often, so a search caches what is dear."""

    def claim_without_a_map(self, knowledge: Knowledge) -> Claim:
        return Claim()

    def caveats(self, now: Situation) -> list[Remark]:
        """What the status's detail must say of this search while it runs."""
        return []

    def review(self, now: Situation, best: BestSpot | None) -> None:
        """Make the checks that are too dear for every pull."""

    def ending(self, now: Situation) -> Remark | None:
        """Why the search has done what was asked, if it has."""
        return None

    # What it wants read.

    @abstractmethod
    def next_goal(self, now: Situation, mates: Teammates) -> Decision | None:
        """None says that nothing is left to read, which ends the mission or a patrol's round.

        The goal must be one that `now.hops_to_goals` can reach, or the robot stays beside it.
        """

    def is_sweeping(self, now: Situation) -> bool:
        """Whether a high reading anywhere, even outside a pull, may change the next goal."""
        return not self.steers_by_best

    def start_afresh(self) -> None:
        """Forget what has been tried: there is a new round, a new polygon or a higher limit."""

    def resting_place(self, now: Situation, mates: Teammates,
                      best: BestSpot | None) -> Point | None:
        """Where to end. Of a team, one robot takes the best spot and the others stand clear."""
        spot = best if self.steers_by_best else next(iter(self.claim(now, best).hotspots), None)
        if spot is None:
            return None
        patch = now.patches.closest(spot.point)
        ours = self.steers_by_best and mates.holds(patch, mates.role) and not mates.rests_at(patch)
        if mates.team.mates and not ours:
            patch = mates.parking(now.policy.routes().hops, patch)
        return now.patches.waypoint(patch)

    # For a search that patrols.

    def ends_round(self, now: Situation, claim: Claim) -> bool:
        """Whether the round is over, though there is still a goal."""
        return False

    def is_baseline(self, now: Situation, claim: Claim) -> bool:
        """Whether the round that ends was thorough enough for later finds to raise an alarm."""
        return True

    # For a search that follows the readings as they come, and writes records of its own.

    def before_pull(self, knowledge: Knowledge) -> None:
        """A pull is about to enter the log."""

    def after_pull(self, knowledge: Knowledge, values: np.ndarray, rows: np.ndarray) -> None:
        """`values` are its readings as they came, and `rows` have them as rewards."""

    def is_clear_despite(self, now: Situation, pending: HighReading) -> bool:
        """Whether an all-clear stands only because this reading is yet to make a pull."""
        return False

    def forget(self) -> None:
        """All readings have been dropped."""

    # For a search with a model of its own, which is too dear to fit at every pull.

    @property
    def model_version(self) -> int:
        return 0

    def refit(self, now: Situation, at_once: bool) -> None:
        """Begin a new fit if one is due, or `at_once` make a whole one."""

    def go_on_fitting(self) -> None:
        """Do one step's share of it."""

    def forecast(self, now: Situation, share: float) -> np.ndarray | None:
        """The reward to expect at each patch, as this quantile, if the model can tell."""
        return None
