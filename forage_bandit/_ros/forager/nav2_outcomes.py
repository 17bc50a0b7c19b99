"""Whose fault it is when a goal of Nav2's fails."""

from typing import Any

from action_msgs.msg import GoalStatus

from ..._mission.events import Outcome

_QUICK = 2.0  # seconds; before it gives up on a place, Humble's tree tries recoveries for longer
_OF_THE_PLACE = {204: 'the goal is off its map', 206: 'the goal is in an obstacle',
                 208: 'it finds no path'}
_OF_THE_WAY = {103: 'its path is invalid', 104: "its controller's patience ran out",
               105: 'the robot makes no progress', 106: 'its controller finds no safe command',
               207: 'its planner took too long'}
_OF_NAV2 = {0: 'it gave no reason', 1: 'one of its servers rejected a goal',
            2: 'one of its servers did not answer', 101: 'its controller plugin is missing',
            102: 'its TF is stale or missing', 107: 'its costmap is not being updated',
            201: 'its planner plugin is missing', 202: 'its TF is stale or missing',
            203: 'the robot is off its map', 205: 'the robot is inside an obstacle',
            9001: 'its behaviour tree does not load', 9002: 'its TF is stale or missing'}


def judge(status: int, result: Any, seconds: float) -> tuple[Outcome, str]:
    """The outcome of a goal that ran for so long, and what to tell the user while it lasts."""
    if status == GoalStatus.STATUS_SUCCEEDED:
        return Outcome.SUCCEEDED, ''
    if status == GoalStatus.STATUS_CANCELED:
        return Outcome.CANCELED, ''
    code = getattr(result, 'error_code', None)
    if code is None:
        return ((Outcome.UNAVAILABLE, 'Nav2 aborts goals at once: see its log') if seconds < _QUICK
                else (Outcome.ABORTED, ''))
    outcome = (Outcome.ABORTED if code in _OF_THE_PLACE else Outcome.OBSTRUCTED
               if code in _OF_THE_WAY else Outcome.UNAVAILABLE)
    why = (_OF_THE_PLACE | _OF_THE_WAY | _OF_NAV2).get(code, result.error_msg or 'see its log')
    return outcome, f'Nav2 aborted a goal with code {code}: {why}'
