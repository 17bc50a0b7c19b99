"""Listens to a robot for some seconds, with the forager's parameters."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from ..._checks import InputError
from ..common.messages import now
from ..common.parameters import declare, given_names, ignored_parameters
from ..forager.settings import ForagerSettings
from .findings import Finding, Level
from .graph import clocks, connections, mismatches
from .navigation import NavigationCheck
from .rehearsal import Rehearsal

_DISCOVERY = 3.0  # Seconds for DDS to show who publishes what.
_TICK = 0.05  # Seconds.
_ORDER = ('parameters', 'clocks', 'map', 'pose', 'navigation', 'sensor', 'wind', 'battery',
          'mission')


def check(ros_arguments: list[str], seconds: float) -> tuple[list[Finding], dict[str, Any]]:
    """Return what was found, and the parameters that were given or had to be chosen."""
    try:
        rclpy.init(args=ros_arguments, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f'bad ROS arguments: {error}') from error
    try:
        # The name lets a parameter file's section `forager` apply. A forager that is running
        # keeps its parameter services to itself.
        node = Node('forager', start_parameter_services=False, enable_rosout=False)
        findings, given = _listen(node, seconds, '--params-file' in ros_arguments)
    finally:
        rclpy.try_shutdown()
    return sorted(findings, key=lambda each: _ORDER.index(each.subject)), given


def _listen(node: Node, seconds: float, has_file: bool) -> tuple[list[Finding], dict[str, Any]]:
    executor = SingleThreadedExecutor()
    executor.add_node(node)

    def spin(duration: float, *polls: Callable[[], None]) -> None:
        end = time.monotonic() + duration
        while (began := time.monotonic()) < end:
            while (left := began + _TICK - time.monotonic()) > 0:
                executor.spin_once(timeout_sec=left)
            for poll in polls:
                poll()

    settings = declare(node, ForagerSettings)
    findings = []
    if ignored := ignored_parameters(node, vars(settings)):
        findings.append(Finding(Level.NOTE, 'parameters', ignored))
    values = vars(settings) | {'use_sim_time': node.get_parameter('use_sim_time').value}
    given = {name: value for name, value in values.items() if name in given_names(node)}
    if settings.channels:
        given['channels'] = list(settings.channels)
        given |= {f'{channel}.{name}': value for channel, own in settings.channels.items()
                  for name, value in own.items()}
    spin(_DISCOVERY)
    chosen = {} if has_file else {
        name: value for name, value in connections(node, node.resolve_topic_name('pose')).items()
        if name not in given}
    if chosen:
        taken = ' and '.join(f'{name} {value}' for name, value in chosen.items())
        findings.append(Finding(Level.OK, 'parameters', f'with no file, it has taken {taken}'))
    settings = replace(settings, **chosen)
    for finding in list(mismatches(node, settings)):
        settings = replace(settings, **finding.changes)
        findings.append(finding)
    rehearsal = Rehearsal(node, settings)
    navigation = NavigationCheck(node, settings)
    spin(seconds, rehearsal.poll, navigation.poll)
    return ([*findings, clocks(node, now(node)), *rehearsal.findings(), *navigation.findings()],
            given | chosen)
