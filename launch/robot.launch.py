"""The forager beside a running Nav2."""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from forage_bandit._ros.common.launching import launch_values, typed
from forage_bandit._ros.forager.settings import ForagerSettings

CONFIG = Path(__file__).resolve().parents[1] / 'config'
# Left empty, each keeps the value that the parameter file gives it.
PARAMETERS = ('reward_type', 'reward_field', 'noise_std', 'minimize', 'navigation', 'pose_source',
              'base_frame', 'sensor_frame', 'patch_size', 'robot_radius', 'autostart', 'state_file',
              'log_file')
TOPICS = ('reward', 'map', 'pose')


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    time = {'use_sim_time': given['use_sim_time'].lower() == 'true'}
    remappings = [('/tf', 'tf'), ('/tf_static', 'tf_static'),
                  *((topic, given[f'{topic}_topic']) for topic in TOPICS)]
    chosen = time | typed(launch_values({name: given[name] for name in PARAMETERS},
                                        vars(ForagerSettings())))
    # launch would only warn of a missing file, and the robot would run on other settings.
    file = Path(given['params_file']).expanduser().resolve(strict=True)
    started = [Node(package='forage_bandit', executable='forager', namespace=given['namespace'],
                    parameters=[str(file), chosen], remappings=remappings, output='screen')]
    if given['rviz'].lower() == 'true':
        started.append(Node(package='rviz2', executable='rviz2', namespace=given['namespace'],
                            parameters=[time], remappings=remappings,
                            arguments=['-d', str(CONFIG / 'forage.rviz')]))
    return started


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([
        *(DeclareLaunchArgument(f'{topic}_topic', default_value=topic, description="Its topic.")
          for topic in TOPICS),
        *(DeclareLaunchArgument(name, default_value='', description="The forager's parameter.")
          for name in PARAMETERS),
        DeclareLaunchArgument('namespace', default_value='', description="The robot's namespace."),
        DeclareLaunchArgument('use_sim_time', default_value='false', description='Follow /clock.'),
        DeclareLaunchArgument('rviz', default_value='false', description='Open RViz.'),
        DeclareLaunchArgument('params_file', default_value=str(CONFIG / 'robot.yaml'),
                              description="The forager's parameters; the arguments override it."),
        OpaqueFunction(function=nodes),
    ])
