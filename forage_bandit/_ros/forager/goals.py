"""What a goal of the search action asks for, as parameters of a mission."""

from typing import Any

from ..._checks import InputError
from ..._mission.settings import JOB, MissionSettings

_KINDS = 'threshold', 'source_kind', 'map_accuracy', 'map_relative_accuracy'
_DETAILS = 'hotspot_radius', 'source_radius', 'most_sources', 'least_strength', 'patrol'
_LIMITS = 'max_steps', 'max_duration', 'max_distance', 'confidence'
_USUAL_CONFIDENCE = 0.95  # It is for a goal with no limit, which would never end.


def job_of(goal: Any, launched: MissionSettings) -> dict[str, Any]:
    """A goal that names no kind of search gets the one with which the node was launched."""
    kind = _given(goal, _KINDS) | ({'threshold': goal.threshold} if goal.has_threshold else {})
    if goal.peak and kind:
        raise InputError(f'peak cannot be used with {" and ".join(kind)}')
    if goal.peak or kind:
        return launched.job(**kind, **_given(goal, _DETAILS))
    return {name: getattr(launched, name) for name in JOB} | _given(goal, _DETAILS)


def scope_of(goal: Any) -> dict[str, Any]:
    limits = {name: getattr(goal, name) for name in _LIMITS}
    if not any(limits.values()):
        limits['confidence'] = _USUAL_CONFIDENCE
    corners = [value for each in goal.polygon.polygon.points for value in (each.x, each.y)]
    return limits | {'search_polygon': corners}


def _given(goal: Any, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(goal, name) for name in names if getattr(goal, name)}
