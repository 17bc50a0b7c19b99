"""The reasons that a mission gives, as values. The room `wording` has the sentence for each."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any


class Reason(Enum):
    """A search may add reasons of its own. Logs hold their names, so no two may share one."""


@dataclass(init=False)
class Remark:
    """A reason with the facts that go with it, which must be plain numbers, text or lists."""

    reason: Reason
    facts: dict[str, Any]

    def __init__(self, reason: Reason, **facts: Any) -> None:
        self.reason = reason
        self.facts = facts


class Ending(Reason):
    """Why a mission has ended."""

    LIMIT_REACHED = auto()
    AIM_REACHED = auto()  # It is as sure or as exact as it was asked to be.
    SWEPT = auto()
    NOTHING_TO_LEARN = auto()
    WITH_CLAIM = auto()  # Another ending, with what has been found.


class Halt(Reason):
    """Why the robot stands."""

    NO_INPUT = auto()
    STALE_STAMPS = auto()
    POSE_LOST = auto()
    SENSOR_OVER_RANGE = auto()
    SENSOR_SILENT = auto()
    SENSOR_STUCK = auto()
    SENSOR_CONSTANT = auto()
    SENSOR_BELIED = auto()
    LISTENING = auto()
    TAKEN_OVER = auto()
    OTHER_BUILDING = auto()
    BAD_MAP = auto()
    CUTTING_MAP = auto()
    OFF_THE_FLOOR = auto()
    EMPTY_POLYGON = auto()
    GOALS_REFUSED = auto()
    ALL_SET_ASIDE = auto()
    ALL_CLOSED = auto()
    OFF_THE_CHARGER = auto()
    PAUSED = auto()
    NOT_READY = auto()


class Purpose(Reason):
    """Why the robot drives to a place that no search has asked for."""

    HOME = auto()
    CHARGE = auto()
    BACK_TO_SIGNAL = auto()
    RETRY_SILENCE = auto()


class Conclusion(Reason):
    """What a search has found."""

    NOTHING_READ = auto()
    NO_MAP = auto()
    FLAT = auto()
    NO_PEAK = auto()
    BEST_FOUND = auto()
    BEST_IN_DOUBT = auto()
    RIDGE = auto()
    ALL_CLEAR = auto()
    HOT_SPOTS = auto()
    NO_HOT_SPOT = auto()
    UNPROVEN = auto()
    HIGHEST_READING = auto()
    OPEN_EXCEEDANCES = auto()
    REFUTED_EXCEEDANCES = auto()
    HIGH_OUTSIDE = auto()
    CLEAR_OF_HOT_SPOTS = auto()
    ALARMS = auto()
    NOTHING_HEARD = auto()
    NO_SOURCE = auto()
    NO_SOURCE_YET = auto()
    SOURCE = auto()
    LIKELY_SOURCE = auto()
    STRONG_SOURCE = auto()
    LIKELY_STRONG_SOURCE = auto()
    RULED_OUT = auto()
    NOT_RULED_OUT = auto()
    CLEAR_OF_SOURCES = auto()
    QUOTED = auto()  # These are words from a log that does not give their reason.


class Reservation(Reason):
    """What a reader must know before trusting a claim."""

    FLOOR_LEFT = auto()
    NOT_COVERED = auto()
    SMALL_PART = auto()
    OPEN_EDGES = auto()
    NEAR_READINGS_ONLY = auto()
    MAP_GOES_ON = auto()
    EDGES_GIVEN_UP = auto()
    UNMAPPED = auto()
    LISTS_CUT_SHORT = auto()
    OVER_RANGE = auto()
    SILENT_PLACES = auto()
    NO_SIGNAL_SOUGHT = auto()
    ONLY_NO_SIGNAL = auto()
    UNCOMPARED = auto()
    MATE_LEFT_OUT = auto()
    JUST_JUMPED = auto()
    DELAYED = auto()
    LAGGING = auto()
    FAULTY = auto()
    FROZEN = auto()
    CONSTANT = auto()
    NEGATIVE_COUNTS = auto()
    SATURATION = auto()
    NOT_FOLLOWED_UP = auto()
    BAD_FIT = auto()
    TOO_MANY_SOURCES = auto()
    FURTHER_SOURCE = auto()
    ASSUMPTIONS = auto()
    ONE_LEAK = auto()
    PLUME_MAY_PASS = auto()
    NO_WIND = auto()
    MATES_SOURCE = auto()
    MATES_HOT_SPOTS = auto()
    MATES_EXCEEDANCES = auto()
    LOGS_DISAGREE = auto()


class Advice(Reason):
    """What the readings say of the parameters."""

    ERROR_CODE = auto()
    SET_RESPONSE_TIME = auto()
    WIND_MIRRORED = auto()
    WIND_TOO_WEAK = auto()
    WIND_TOO_STRONG = auto()
    WIND_REVERSED = auto()
    WIND_TURNED = auto()


class Trouble(Reason):
    """What has gone wrong, and what is done about it."""

    TIME_JUMPED = auto()
    PEAK_FADED = auto()
    SEARCHING_AGAIN = auto()
    PULLS_BELIED = auto()
    MAP_MOVED = auto()
    MAP_TURNED = auto()
    MAP_BENT = auto()
    MAP_REDRAWN = auto()
    POSE_JUMPED = auto()
    READINGS_SHIFTED = auto()
    READINGS_TURNED = auto()
    READINGS_STALE = auto()
    READINGS_THINNED = auto()
    MESSAGE_DROPPED = auto()
    MATE_RESTARTED = auto()
    READINGS_LEFT_OUT = auto()
    GOAL_REFUSED = auto()
    GOAL_OBSTRUCTED = auto()
    GOAL_ABORTED = auto()
    GOAL_MISSED = auto()
    GOAL_STALLED = auto()
    TRYING_AGAIN = auto()
    NOOK_LEFT_OUT = auto()
    GAP_SHUT = auto()
    PATCH_SET_ASIDE = auto()
    GOING_ROUND = auto()
