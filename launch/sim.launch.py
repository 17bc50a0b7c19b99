"""A simulated robot forages a map, prints a summary and ends."""

from pathlib import Path

import yaml
from launch.actions import DeclareLaunchArgument, OpaqueFunction, SetEnvironmentVariable, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from forage_bandit._ros.simulation import NODES, sim_parameters
from launch import LaunchContext, LaunchDescription

CONFIG = Path(__file__).resolve().parents[1] / 'config'
# Launch argument: the parameter that it sets, its type and its description.
ARGUMENTS = {
    'map': ('map', str, 'A map_server YAML file; by default the demo floor.'),
    'steps': ('max_steps', float, 'Pulls to make before ending; 0 never ends.'),
    'seed': ('seed', float, 'Seed of the field, the noise and the policy.'),
    'speed': ('speed', float, 'Times real time.'),
    'policy': ('policy', str, 'The bandit policy.'),
    'prior': ('prior', str, 'auto, flat, independent or correlated.'),
    'field': ('field', str, 'gas, radio, radiation or a survey CSV.'),
    'column': ('column', str, "The survey's column of readings."),
    'motion': ('motion', str, 'still, moving or switching sources.'),
    'log_file': ('log_file', str, "Where the run's record is appended."),
}


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    chosen = yaml.safe_load(Path(given['params_file']).read_bytes())['/**']['ros__parameters']
    for argument, (name, kind, _) in ARGUMENTS.items():
        if given[argument]:
            try:
                chosen[name] = kind(given[argument])
            except ValueError:
                raise ValueError(f'{argument} must be a number, not {given[argument]!r}') from None
    parameters = {name: ParameterValue(value, value_type=str) if isinstance(value, str) else value
                  for name, value in sim_parameters(chosen).items()}
    started = [Node(package='forage_bandit', executable=node, parameters=[parameters],
                    output='screen', on_exit=Shutdown(reason=f'{node} has ended'))
               for node in NODES]
    if given['rviz'].lower() == 'true':
        started += [
            Node(package='rviz2', executable='rviz2', parameters=[{'use_sim_time': True}],
                 arguments=['-d', str(CONFIG / 'forage.rviz')]),
            # RViz wants its fixed frame to be in TF.
            Node(package='tf2_ros', executable='static_transform_publisher',
                 arguments=['--frame-id', 'map', '--child-frame-id', 'odom'])]
    return started


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([
        *(DeclareLaunchArgument(argument, default_value='', description=text)
          for argument, (_, _, text) in ARGUMENTS.items()),
        DeclareLaunchArgument('rviz', default_value='false', description='Open RViz.'),
        DeclareLaunchArgument('params_file', default_value=str(CONFIG / 'sim.yaml'),
                              description='Parameters of all nodes; the arguments override it.'),
        # A real robot on the network must never hear these goals.
        SetEnvironmentVariable('ROS_AUTOMATIC_DISCOVERY_RANGE', 'LOCALHOST'),
        OpaqueFunction(function=nodes),
    ])
