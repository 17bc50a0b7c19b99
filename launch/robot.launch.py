"""The forager beside a running Nav2, or included in one launch file with it."""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, OpaqueFunction
from launch.logging import get_logger
from launch_ros.actions import Node

from forage_bandit._ros.common import parameter_file
from forage_bandit._ros.common.launching import (
    further_parameters,
    is_true,
    launch_values,
    own_arguments,
)
from forage_bandit._ros.forager.settings import ForagerSettings

CONFIG = Path(__file__).resolve().parents[1] / 'config'
# Left empty, each keeps the value that the parameter file gives it.
PARAMETERS = ('reward_type', 'reward_field', 'noise_std', 'minimize', 'navigation', 'pose_source',
              'base_frame', 'sensor_frame', 'patch_size', 'robot_radius', 'autostart', 'state_file',
              'log_file', 'battery_topic', 'threshold', 'hotspot_radius', 'patrol',
              'explore', 'team', 'robot_name', 'sensor_name', 'sensor_unit', 'prior_file',
              'averaging_time', 'source_kind', 'source_radius', 'least_strength', 'avoid_above',
              'max_exposure', 'wind_topic', 'wind_yaw', 'wind_is_apparent', 'response_time',
              'recovery_time', 'map_accuracy', 'map_relative_accuracy', 'most_sources')
TOPICS = ('reward', 'map', 'pose')
ARGUMENTS = {
    'namespace': ('', "The robot's namespace."),
    'use_sim_time': ('', 'Follow /clock. Left empty, the parameter file decides.'),
    'rviz': ('false', 'Open RViz.'),
    'check': ('false', 'Only say whether the robot is ready, and never move it.'),
    'params_file': (str(CONFIG / 'robot.yaml'), "The forager's parameters; arguments override it."),
    **{f'{topic}_topic': (topic, 'Its topic.') for topic in TOPICS},
    **dict.fromkeys(PARAMETERS, ('', "The forager's parameter. Any other may be given too."))}
OUR_SECTIONS = {'**', '*', 'forager'}


def parameter_files(context: LaunchContext) -> list[str]:
    """nav2_bringup has a `params_file` and an `autostart` too, and leaves them in scope."""
    given, own = context.launch_configurations, own_arguments(context)
    # launch would only warn of a missing file, and the robot would run on other settings.
    files = [Path(given['params_file']).expanduser().resolve(strict=True)]
    sections = parameter_file.node_names(files[0])
    nav2s = 'params_file' not in own and not sections <= OUR_SECTIONS
    if nav2s:
        files = [CONFIG / 'robot.yaml', *files * bool(sections & OUR_SECTIONS)]
    defaults = vars(ForagerSettings()) | {'use_sim_time': False}
    names = ['use_sim_time', *PARAMETERS, *further_parameters(context, ARGUMENTS, defaults)]
    if (nav2s or 'use_composition' in given) and 'autostart' not in own:
        if given['autostart'] and not is_true(context, 'autostart'):
            get_logger('forage_bandit').warning(
                "autostart is taken for Nav2's; to hold the forager, give it to its own include")
        names.remove('autostart')
    chosen = launch_values(context, names, defaults)
    return [*(parameter_file.without(file, chosen) for file in files),
            parameter_file.for_every_node(chosen)]


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    remappings = [('/tf', 'tf'), ('/tf_static', 'tf_static'),
                  *((topic, given[f'{topic}_topic']) for topic in TOPICS)]
    checks, files = is_true(context, 'check'), parameter_files(context)
    started = [Node(package='forage_bandit', executable='forage' if checks else 'forager',
                    arguments=['check'] * checks, namespace=given['namespace'],
                    parameters=files, remappings=remappings, output='screen')]
    if is_true(context, 'rviz'):
        started.append(Node(package='rviz2', executable='rviz2', namespace=given['namespace'],
                            parameters=files, remappings=remappings,
                            arguments=['-d', str(CONFIG / 'forage.rviz')]))
    return started


def generate_launch_description() -> LaunchDescription:
    # In a group, so that our defaults do not become those of a file that is included next.
    return LaunchDescription([GroupAction([
        *(DeclareLaunchArgument(name, default_value=default, description=text)
          for name, (default, text) in ARGUMENTS.items()),
        OpaqueFunction(function=nodes),
    ])])
