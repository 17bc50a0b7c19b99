"""Names that the nodes share. Nothing here needs ROS."""

TRUE_FLOOR = 'sim/floor'  # the topic of the whole map, while `map` holds what a lidar has seen
# These are the simulator's own. One parameter file may serve it and the forager.
SIM_PARAMETERS = frozenset((
    'field', 'column', 'sources', 'source_count', 'lidar_range', 'walls', 'motion', 'motion_period',
    'sensor_noise', 'noise_seed', 'rate', 'start', 'drive_speed', 'turn_rate', 'acceleration',
    'speed', 'map'))
SIM_NODES = 'sim_map', 'sim_robot', 'sim_sensor', 'sim_referee', 'forager'
NAV2_STATUS = 'navigate_to_pose/_action/status'


def robot_namespaces(robots: int) -> list[str]:
    """Those of a simulated team; a single robot has none."""
    return [f'/robot{number}' for number in range(1, robots + 1)] if robots > 1 else []
