"""The nodes: the only layer that imports ROS."""

from importlib.util import find_spec

from .._checks import InputError
from .._threads import limit_blas_threads

limit_blas_threads()


def require_ros() -> None:
    if find_spec('rclpy') is None:
        raise InputError("ROS 2 is needed: source an installation, or pip install '.[ros]'")
