"""Runs a node as a process that ends cleanly."""

import signal
import warnings
from collections.abc import Callable

import rclpy
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from ..._checks import InputError

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class ProcessNode(Node):
    """A node that can end its process, and act while the context is still up."""

    done = False
    failure = ''  # the error that ends it

    def ignore_clock(self) -> None:
        """For a node that has the time from elsewhere, and need not wake for /clock."""
        self.set_parameters([Parameter('use_sim_time', value=False)])

    def wind_down(self, spin: Callable[[], None]) -> None:
        """Last words; `spin` handles callbacks for a moment."""


def run(make_node: Callable[[], ProcessNode], name: str) -> int:
    """Return 0 after a signal or the node's own end, and 1 after a refusal, which is logged."""
    signals: list[int] = []
    for number in _SIGNALS:
        signal.signal(number, lambda received, _: signals.append(received))
    # rclpy's own handlers close the context at once, and a goal could no longer be cancelled.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    logger = rclpy.logging.get_logger(name)
    warnings.showwarning = lambda message, *_, **__: logger.warning(str(message))
    executor = SingleThreadedExecutor()
    try:
        node = make_node()
        executor.add_node(node)
        try:
            while not signals and not node.done:
                executor.spin_once(timeout_sec=0.3)  # longer than a tick, or it wakes twice
        except Exception as error:
            node.failure = f'{type(error).__name__}: {error}'
            raise
        finally:
            if rclpy.ok():
                node.wind_down(lambda: executor.spin_once(timeout_sec=0.02))
            node.destroy_node()
    except ExternalShutdownException:
        pass
    except (InputError, OSError) as error:
        logger.error(str(error))
        return 1
    finally:
        for number in _SIGNALS:  # a terminal's Ctrl-C is followed by launch's own
            signal.signal(number, signal.SIG_IGN)
        rclpy.try_shutdown()
    return 0
