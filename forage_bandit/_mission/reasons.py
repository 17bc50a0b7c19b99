"""The reasons that a mission gives, as values. The room `wording` has the sentence for each."""

from dataclasses import dataclass
from enum import Enum
from typing import Any


class Reason(Enum):
    """A search may add reasons of its own. Logs hold their values, so no two may share one."""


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

    LIMIT_REACHED = 'limit_reached'
    AIM_REACHED = 'aim_reached'  # It is as sure or as exact as it was asked to be.
    SWEPT = 'swept'
    NOTHING_TO_LEARN = 'nothing_to_learn'
    WITH_CLAIM = 'with_claim'  # Another ending, with what has been found.


class Halt(Reason):
    """Why the robot stands."""

    NO_INPUT = 'no_input'
    STALE_STAMPS = 'stale_stamps'
    POSE_LOST = 'pose_lost'
    SENSOR_OVER_RANGE = 'sensor_over_range'
    SENSOR_SILENT = 'sensor_silent'
    SENSOR_STUCK = 'sensor_stuck'
    SENSOR_CONSTANT = 'sensor_constant'
    SENSOR_BELIED = 'sensor_belied'
    LISTENING = 'listening'
    TAKEN_OVER = 'taken_over'
    OTHER_BUILDING = 'other_building'
    BAD_MAP = 'bad_map'
    CUTTING_MAP = 'cutting_map'
    OFF_THE_FLOOR = 'off_the_floor'
    EMPTY_POLYGON = 'empty_polygon'
    GOALS_REFUSED = 'goals_refused'
    ALL_SET_ASIDE = 'all_set_aside'
    ALL_CLOSED = 'all_closed'
    OFF_THE_CHARGER = 'off_the_charger'
    PAUSED = 'paused'
    INACTIVE = 'inactive'
    NOT_READY = 'not_ready'


class Purpose(Reason):
    """Why the robot drives to a place that no search has asked for."""

    HOME = 'home'
    CHARGE = 'charge'
    BACK_TO_SIGNAL = 'back_to_signal'
    RETRY_SILENCE = 'retry_silence'


class Conclusion(Reason):
    """What a search has found."""

    NOTHING_READ = 'nothing_read'
    NO_MAP = 'no_map'
    FLAT = 'flat'
    NO_PEAK = 'no_peak'
    BEST_FOUND = 'best_found'
    BEST_IN_DOUBT = 'best_in_doubt'
    NONE_AS_WIDE = 'none_as_wide'
    ALL_CLEAR = 'all_clear'
    HOT_SPOTS = 'hot_spots'
    NO_HOT_SPOT = 'no_hot_spot'
    UNPROVEN = 'unproven'
    HIGHEST_READING = 'highest_reading'
    OPEN_EXCEEDANCES = 'open_exceedances'
    REFUTED_EXCEEDANCES = 'refuted_exceedances'
    NOISE_OVER = 'noise_over'
    HIGH_OUTSIDE = 'high_outside'
    OF_AN_EARLIER_SEARCH = 'of_an_earlier_search'
    CLEAR_OF_HOT_SPOTS = 'clear_of_hot_spots'
    ALARMS = 'alarms'
    NOTHING_HEARD = 'nothing_heard'
    NO_SOURCE = 'no_source'
    NO_SOURCE_YET = 'no_source_yet'
    NOT_PLACED = 'not_placed'
    SOURCE = 'source'
    LIKELY_SOURCE = 'likely_source'
    NO_OTHER_SOURCE = 'no_other_source'
    STRONG_SOURCE = 'strong_source'
    LIKELY_STRONG_SOURCE = 'likely_strong_source'
    RULED_OUT = 'ruled_out'
    NOT_RULED_OUT = 'not_ruled_out'
    CLEAR_OF_SOURCES = 'clear_of_sources'
    MAPPED = 'mapped'
    MAPPED_IN_PART = 'mapped_in_part'
    TOO_LITTLE_READ = 'too_little_read'
    BEYOND_LIMIT = 'beyond_limit'
    OVER_LIMIT = 'over_limit'
    CHANGES = 'changes'
    COMPARED = 'compared'
    UNCOMPARED_CHANNELS = 'uncompared_channels'
    QUOTED = 'quoted'  # These are words from a log that does not give their reason.


class Reservation(Reason):
    """What a reader must know before trusting a claim."""

    FLOOR_LEFT = 'floor_left'
    NOT_COVERED = 'not_covered'
    SMALL_PART = 'small_part'
    OPEN_EDGES = 'open_edges'
    NEAR_READINGS_ONLY = 'near_readings_only'
    MAP_GOES_ON = 'map_goes_on'
    EDGES_GIVEN_UP = 'edges_given_up'
    UNMAPPED = 'unmapped'
    LISTS_CUT_SHORT = 'lists_cut_short'
    OVER_RANGE = 'over_range'
    SILENT_PLACES = 'silent_places'
    ONLY_NO_SIGNAL = 'only_no_signal'
    UNCOMPARED = 'uncompared'
    MATE_LEFT_OUT = 'mate_left_out'
    JUST_JUMPED = 'just_jumped'
    LAGGING = 'lagging'
    NOT_REPEATED_YET = 'not_repeated_yet'
    UNREPEATED = 'unrepeated'
    NEVER_CROSSED = 'never_crossed'
    FAULTY = 'faulty'
    FROZEN = 'frozen'
    CONSTANT = 'constant'
    NEGATIVE_COUNTS = 'negative_counts'
    SATURATION = 'saturation'
    NOT_FOLLOWED_UP = 'not_followed_up'
    BAD_FIT = 'bad_fit'
    TOO_MANY_SOURCES = 'too_many_sources'
    FURTHER_SOURCE = 'further_source'
    OTHER_NOT_RULED_OUT = 'other_not_ruled_out'
    OUTSHONE = 'outshone'
    NO_POINT = 'no_point'
    DIRECTION_ONLY = 'direction_only'
    RAISED_GROUND = 'raised_ground'
    ASSUMPTIONS = 'assumptions'
    ONE_LEAK = 'one_leak'
    PLUME_MAY_PASS = 'plume_may_pass'
    NO_WIND = 'no_wind'
    MATES_SOURCE = 'mates_source'
    MATES_HOT_SPOTS = 'mates_hot_spots'
    MATES_EXCEEDANCES = 'mates_exceedances'
    LOGS_DISAGREE = 'logs_disagree'
    CHANNEL_UNHEARD = 'channel_unheard'
    CHANNEL_CONSTANT = 'channel_constant'
    TOO_MANY_CHANNELS = 'too_many_channels'


class Advice(Reason):
    """What the readings say of the parameters."""

    ERROR_CODE = 'error_code'
    WIND_MIRRORED = 'wind_mirrored'
    WIND_TOO_WEAK = 'wind_too_weak'
    WIND_TOO_STRONG = 'wind_too_strong'
    WIND_REVERSED = 'wind_reversed'
    WIND_TURNED = 'wind_turned'


class Trouble(Reason):
    """What has gone wrong, and what is done about it."""

    TIME_JUMPED = 'time_jumped'
    PEAK_FADED = 'peak_faded'
    SEARCHING_AGAIN = 'searching_again'
    PULLS_BELIED = 'pulls_belied'
    MAP_MOVED = 'map_moved'
    MAP_TURNED = 'map_turned'
    MAP_BENT = 'map_bent'
    MAP_REDRAWN = 'map_redrawn'
    POSE_JUMPED = 'pose_jumped'
    READINGS_SHIFTED = 'readings_shifted'
    READINGS_TURNED = 'readings_turned'
    READINGS_STALE = 'readings_stale'
    READINGS_THINNED = 'readings_thinned'
    MESSAGE_DROPPED = 'message_dropped'
    CHANNEL_UNSHARED = 'channel_unshared'
    MATE_RESTARTED = 'mate_restarted'
    READINGS_LEFT_OUT = 'readings_left_out'
    GOAL_REFUSED = 'goal_refused'
    GOAL_OBSTRUCTED = 'goal_obstructed'
    GOAL_ABORTED = 'goal_aborted'
    GOAL_MISSED = 'goal_missed'
    GOAL_STALLED = 'goal_stalled'
    TRYING_AGAIN = 'trying_again'
    NOOK_LEFT_OUT = 'nook_left_out'
    GAP_SHUT = 'gap_shut'
    PATCH_SET_ASIDE = 'patch_set_aside'
    GOING_ROUND = 'going_round'
