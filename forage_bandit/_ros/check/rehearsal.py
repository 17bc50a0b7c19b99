"""A mission that gets the robot's inputs as the forager's would. Its goals go nowhere."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.node import Node

from ..._mission.events import State
from ..._mission.host import Host
from ..._mission.inputs.robot_state import NEAR
from ..._mission.mission import Mission, name_sensor
from ..._mission.settings import MissionSettings
from ..._mission.storage.snapshot import StateError
from ..._storage.decoding import POSE_TYPES
from ..._storage.run_log import check_appendable
from ..._storage.state_file import refusal
from ..._storage.survey.reader import read_survey
from ..._storage.wind import WIND_TYPES
from ..common.messages import now, published_types
from ..forager.inputs import InputSources
from ..forager.poses import TfPose
from ..forager.readings import ReadingSource
from ..forager.settings import ForagerSettings
from .findings import Finding, Level
from .graph import likely_sensors, others_of_type
from .sensor import judge_readings

_FOR_EVER = 1e9  # Seconds.


class _Overheard(Mission):
    """It keeps a row of the time, the stamp and the values for each pose, reading and wind."""

    def __init__(self, host: Host, /, **parameters: Any) -> None:
        super().__init__(host, **parameters)
        self.now = 0.0
        self.poses: list[tuple[float, ...]] = []
        self.readings: list[tuple[float, ...]] = []
        self.winds: list[tuple[float, ...]] = []

    def on_pose(self, x: float, y: float, yaw: float, time: float, **more: Any) -> None:
        self.poses.append((self.now, time, x, y, more.get('lasting', False)))
        super().on_pose(x, y, yaw, time, **more)

    def on_reading(self, value: float, time: float, channel: str = '') -> None:
        if not channel:
            self.readings.append((self.now, time, value))
        super().on_reading(value, time, channel)

    def on_wind(self, east: float, north: float, time: float) -> None:
        self.winds.append((self.now, time, east, north))
        super().on_wind(east, north, time)


class Rehearsal:
    def __init__(self, node: Node, settings: ForagerSettings) -> None:
        self._node = node
        self._settings = settings
        self._readings = ReadingSource(node, settings, None)
        self._state_path = Path(settings.state_file).expanduser()
        if settings.log_file:
            check_appendable(Path(settings.log_file).expanduser())
        prior = (read_survey(settings.prior_file, settings.prior_column) if settings.prior_file
                 else None)
        host = Host(saved=self._state_path.read_bytes() if self._state_path.is_file() else None,
                    sensor=self._readings.sensor, prior=prior)
        own = {'robot_name': settings.robot_name or node.get_namespace().strip('/'),
               'goal_timeout': _FOR_EVER}
        try:
            self._mission = _Overheard(host, **MissionSettings.pick(asdict(settings) | own))
        except StateError as error:
            raise refusal(self._state_path, error) from error
        self._mission.restart()
        self._inputs = InputSources(node, settings, self._mission, self._readings)

    def poll(self) -> None:
        mission = self._mission
        since = mission.now
        mission.now = now(self._node)
        try:
            if self._readings.look_for_sensor():
                name_sensor(mission, self._readings.sensor)
        except StateError as error:
            raise refusal(self._state_path, error) from error
        self._inputs.poll(since, mission.now)
        mission.step(mission.now)

    def findings(self) -> list[Finding]:
        status = self._mission.status()
        found = [self._map(status), *self._pose(), *self._sensor(), *self._wind(),
                 *self._battery(status)]
        if status['state'] in (State.WAITING, State.HALTED):
            if not any(each.level is Level.FAIL for each in found):
                found.append(Finding(Level.FAIL, 'mission', status['detail']))
        elif status['detail'] and status['state'] != State.FINISHED:
            found.append(Finding(Level.NOTE, 'mission', status['detail']))
        return found

    def _map(self, status: dict[str, Any]) -> Finding:
        maps = self._inputs.maps
        if heard := status['inputs']['map']:
            width, height = heard['value']
            text = f'{maps.topic}: {width:.3g} by {height:.3g} m in the frame {maps.frame!r}'
            if status['patches']:
                text += f', with {status["patches"]:,} patches that the robot can reach'
            return Finding(Level.OK, 'map', text)
        others = others_of_type(self._node, 'nav_msgs/msg/OccupancyGrid')
        return Finding(Level.FAIL, 'map', maps.problem or f'no map came on {maps.topic}; ' + (
            'its publisher has sent none yet' if published_types(self._node, maps.topic)
            else f'name one of these as map_topic: {others}' if others
            else 'start map_server or SLAM'))

    def _pose(self) -> Iterator[Finding]:
        source = self._inputs.poses
        settings = self._settings
        if not self._inputs.maps.frame:
            yield Finding(Level.NOTE, 'pose', "it cannot be checked without the map's frame")
            return
        if not self._mission.poses:
            yield self._no_pose()
            return
        _, stamp, x, y, lasting = self._mission.poses[-1]
        age = self._mission.now - stamp
        text = (f'TF from {self._inputs.maps.frame} to {settings.base_frame}'
                if isinstance(source, TfPose) else self._node.resolve_topic_name('pose')
                ) + f': the robot is at ({x:.2f}, {y:.2f})'
        if lasting or abs(age) <= settings.pose_timeout:
            yield Finding(Level.OK, 'pose', f'{text}, as of {max(age, 0):.2f} s ago')
        else:
            yield Finding(Level.FAIL, 'pose', f'{text}, but its stamp is {abs(age):.3g} s '
                          f'{"behind" if age > 0 else "ahead of"} the clock; see that the '
                          "localiser runs, and match use_sim_time and the computers' clocks")

    def _no_pose(self) -> Finding:
        source = self._inputs.poses
        base = self._settings.base_frame
        if not isinstance(source, TfPose):
            others = others_of_type(self._node, *POSE_TYPES)
            return Finding(Level.FAIL, 'pose', source.problem or (
                f'no pose came on {self._node.resolve_topic_name("pose")}; set pose_source to tf'
                + (f', or name one of these as pose_topic: {others}' if others else '')))
        frames = sorted({*source.parents, *source.parents.values()})
        bases = [frame for frame in frames if frame.endswith(('base_link', 'base_footprint'))]
        if base not in frames and bases:
            return Finding(Level.FAIL, 'pose', f'TF has no frame {base!r}',
                           {'base_frame': bases[0]})
        return Finding(Level.FAIL, 'pose', f'{source.problem.strip().rstrip(".")}; ' + (
            f'the frames are {", ".join(frames)}; give AMCL an initial pose, or start SLAM'
            if frames else 'nothing is on TF, so check the namespace'))

    def _sensor(self) -> Iterator[Finding]:
        source = self._readings
        heard = self._mission.readings
        if heard:
            places = np.reshape(self._mission.poses, (-1, 5))[:, 2:4]
            yield from judge_readings(
                np.array(heard), '{} ({reward_type}, {reward_field})'.format(source.topic,
                                                                             **source.sensor),
                self._settings, at_rest=not len(places) or np.ptp(places, axis=0).max() < NEAR)
        else:
            yield Finding(Level.FAIL, 'sensor', source.problem or (
                f'{source.topic} has a publisher, but no reading came; if it is slow, check for '
                'more --seconds' if published_types(self._node, source.topic)
                else f'nothing publishes {source.topic}; name the sensor as reward_topic'))
        if likely := likely_sensors(self._node):
            yield Finding(Level.OK if heard else Level.NOTE, 'sensor', f'likely topics: {likely}')

    def _wind(self) -> Iterator[Finding]:
        source = self._inputs.wind
        winds = np.reshape(self._mission.winds, (-1, 4))[:, 2:]
        if source and len(winds):
            east, north = winds.mean(axis=0)
            yield Finding(Level.OK, 'wind', f'it blows at {math.hypot(east, north):.2f} m/s toward '
                          f"{math.degrees(math.atan2(north, east)):.0f} degrees from the map's x; "
                          'if that is not so, set wind_yaw')
        elif source or self._settings.seeks_gas:
            others = others_of_type(self._node, *WIND_TYPES)
            yield Finding(Level.NOTE, 'wind', (source and source.problem) or (
                'no wind came, and a leak is located less well without'
                + (f'; wind_topic could be {others}' if others else '')))

    def _battery(self, status: dict[str, Any]) -> Iterator[Finding]:
        others = others_of_type(self._node, 'sensor_msgs/msg/BatteryState')
        if heard := status['inputs'].get('battery'):
            charge = f'it is at {heard["value"]:.0%}'
            if heard['value'] <= self._settings.battery_reserve:
                yield Finding(Level.NOTE, 'battery', charge + ', so the robot would go home')
            else:
                yield Finding(Level.OK, 'battery', charge)
        elif self._inputs.battery or others:
            yield Finding(Level.NOTE, 'battery', (
                f'no charge came on {self._settings.battery_topic}' if self._inputs.battery
                else 'battery_topic is not set') + ', so the robot would not go home to charge'
                + (f'; there is {others}' if others else ''))
