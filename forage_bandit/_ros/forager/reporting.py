"""Tells people and programs how the mission is going."""

import json
import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_msgs.msg import String

from ..._mission.events import State
from ..._mission.reasons import Remark
from ..._mission.wording.wording import Wording
from ..common.messages import LATCHED, header

_REPEAT = 10.0  # wall seconds between reminders of what is being waited for
_MEMORY = 60.0  # Wall seconds for which a remark that comes and goes is not logged again.
_WORKING = (State.DRIVING, State.SAMPLING)
_LEVELS = {State.HALTED: DiagnosticStatus.ERROR, State.BLOCKED: DiagnosticStatus.ERROR,
           State.WAITING: DiagnosticStatus.WARN, State.TAKEN_OVER: DiagnosticStatus.WARN}


def _key_values(fields: dict[str, Any]) -> list[KeyValue]:
    """A dict is given as JSON, and each of its items under a key of its own, such as `best.x`."""
    items = fields | {f'{key}.{part}': value for key, parts in fields.items()
                      if isinstance(parts, dict) for part, value in parts.items()}
    return [KeyValue(key=key, value=value if isinstance(value, str) else json.dumps(value))
            for key, value in items.items()]


class Reporter:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._status = node.create_publisher(String, 'forage/status', LATCHED)
        self._diagnostics = node.create_publisher(DiagnosticArray, 'diagnostics', 10)
        self._text = self._logged_state = ''
        self._logged_at = 0.0
        self._remarks: dict[str, float] = {}  # When each was last logged.

    def report(self, status: dict[str, Any], reasons: list[Remark], problems: list[str]) -> bool:
        """Add the problems to the status's detail; return whether there was news."""
        state = State(status['state'])
        detail = status['detail'] = '; '.join(filter(None, [status['detail'], *problems]))
        self._status.publish(String(data=json.dumps(status)))
        usual = DiagnosticStatus.WARN if problems else DiagnosticStatus.OK
        level = DiagnosticStatus.ERROR if status['alarms'] else _LEVELS.get(state, usual)
        name = 'foraging' if state in _WORKING else state.value
        text = ': '.join(filter(None, [name, detail]))
        self._diagnostics.publish(DiagnosticArray(header=header(self._node, ''), status=[
            DiagnosticStatus(level=level, name=f'{self._node.get_name()}: mission', message=text,
                             hardware_id=self._node.get_namespace(),
                             values=_key_values(status))]))
        remarks = Wording().clauses(reasons) + problems
        news = text != self._text
        self._text = text
        if state in _WORKING and level != DiagnosticStatus.ERROR:
            due = name != self._logged_state or self._has_a_new_remark(remarks)
        else:
            due = news or (level != DiagnosticStatus.OK
                           and time.monotonic() - self._logged_at > _REPEAT)
        if due:
            self._logged_state = name
            self._logged_at = time.monotonic()
            self._remarks |= dict.fromkeys(remarks, self._logged_at)
            if level != DiagnosticStatus.OK and (problems or not news
                                                 or state is not State.WAITING):
                self._node.get_logger().warning(text)
            else:
                self._node.get_logger().info(text)
        return news

    def _has_a_new_remark(self, remarks: list[str]) -> bool:
        self._remarks = {remark: at for remark, at in self._remarks.items()
                         if time.monotonic() - at < _MEMORY}
        return any(remark not in self._remarks for remark in remarks)
