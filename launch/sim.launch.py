"""A simulated robot forages a map, prints a summary and ends."""

import os
from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, SetEnvironmentVariable, Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node

from forage_bandit._ros.common.launching import further_parameters, is_true, launch_values
from forage_bandit._ros.common.parameter_file import for_the_simulator
from forage_bandit._ros.sim.run import look_for_robots, loopback_only, sim_nodes, sim_parameters
from forage_bandit._ros.sim.settings import DEFAULTS

CONFIG = Path(__file__).resolve().parents[1] / 'config'
# Left empty, each keeps the value that the parameter file gives it.
ARGUMENTS = {
    'map': 'A map_server YAML file; by default the demo floor.',
    'steps': 'Pulls to make before ending; 0 never ends.',
    'seed': 'Seed of the field, the noise and the policy.',
    'speed': 'Times real time.',
    'policy': 'The bandit policy.',
    'prior': 'auto, flat, independent or correlated.',
    'field': 'gas, radio, radiation, geiger, lux, rssi, mox, detector, drum, beacon, plume, '
             'plume_mox, wifi or a CSV.',
    'column': "The survey's column of readings.",
    'motion': 'still, moving or switching sources.',
    'source_count': 'How many of the sources are there.',
    'threshold': 'Find every place above this reading, and end then.',
    'hotspot_radius': 'Metres; the smallest hot region that must not be missed.',
    'source_radius': 'With a drum, beacon or plume, end when it is located within so many metres.',
    'most_sources': 'There are no more sources than this, so no further one is looked for.',
    'map_accuracy': 'Map the floor until it is known to within this much, and end then.',
    'patrol': 'Keep checking the floor.',
    'explore': 'Start with no map, and make it by lidar.',
    'robots': 'The size of the team.',
    'log_file': "Where the run's record is appended.",
}


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    stored = for_the_simulator(Path(given['params_file']))
    further = further_parameters(context, [*ARGUMENTS, 'rviz', 'params_file', 'use_sim_time'],
                                 DEFAULTS)
    chosen = {'max_steps' if name == 'steps' else name: value
              for name, value in launch_values(context, [*ARGUMENTS, *further], DEFAULTS).items()}
    planned = sim_nodes(sim_parameters(stored | chosen))
    rviz = is_true(context, 'rviz')
    look_for_robots(os.environ)

    def on_exit(event: ProcessExited, _: LaunchContext) -> Shutdown | None:
        """RViz goes on showing the result until it is closed."""
        if rviz and event.process_name.startswith('sim_referee') and not event.returncode:
            return None
        return Shutdown(reason=f'{event.process_name} has ended')

    started = [Node(package='forage_bandit', executable=name, namespace=space or None,
                    parameters=[file], output='screen', on_exit=on_exit)
               for name, space, file in planned]
    if rviz:
        started += [
            Node(package='rviz2', executable='rviz2', namespace=planned[1].namespace or None,
                 parameters=[{'use_sim_time': True}], on_exit=on_exit,
                 arguments=['-d', str(CONFIG / 'forage.rviz')]),
            # RViz wants its fixed frame to be in TF.
            Node(package='tf2_ros', executable='static_transform_publisher',
                 arguments=['--frame-id', 'map', '--child-frame-id', 'odom'])]
    return started


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([
        *(DeclareLaunchArgument(argument, default_value='', description=text)
          for argument, text in ARGUMENTS.items()),
        DeclareLaunchArgument('rviz', default_value='false', description='Open RViz.'),
        DeclareLaunchArgument('params_file', default_value=str(CONFIG / 'sim.yaml'),
                              description='Parameters of all nodes; the arguments override it.'),
        *(SetEnvironmentVariable(name, value) for name, value in loopback_only().items()),
        OpaqueFunction(function=nodes),
    ])
