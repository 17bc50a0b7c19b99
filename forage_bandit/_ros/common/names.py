"""Names that the nodes share. Nothing here needs ROS."""

TRUE_FLOOR = 'sim/floor'  # the topic of the whole map, while `map` holds what a lidar has seen


def robot_namespaces(robots: int) -> list[str]:
    """Those of a simulated team; a single robot has none."""
    return [f'/robot{number}' for number in range(1, robots + 1)] * (robots > 1)
