"""The nodes: the only layer that imports ROS."""

from .._threads import limit_blas_threads

limit_blas_threads()
