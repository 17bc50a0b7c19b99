"""Real nodes for tests: the product's as processes, and a probe in this one. Needs rclpy."""

import gc
import json
import os
import signal
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager

import rclpy
import yaml
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import Trigger

from forage_bandit._ros.common.messages import LATCHED
from forage_bandit._ros.sim.settings import MODULES

from . import ROOT

PATIENCE = 60.0  # seconds; only a failing test waits so long


class Probe(Node):
    """Keeps all that it hears. Callbacks run while a test waits."""

    def __init__(self, namespace, executor):
        super().__init__('probe', namespace=namespace, context=executor.context)
        self.heard = defaultdict(list)
        executor.add_node(self)
        self.listen(String, 'forage/status')

    def listen(self, kind, topic, qos=LATCHED):
        self.create_subscription(kind, topic, self.heard[topic].append, qos)
        return self.heard[topic]

    @property
    def status(self):
        said = self.heard['forage/status']
        return json.loads(said[-1].data) if said else {'state': '', 'detail': '', 'steps': 0}

    def until(self, condition, seconds=PATIENCE):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, f'gave up waiting; the status is {self.status}'
            self.executor.spin_once(timeout_sec=0.02)
        return result

    def until_state(self, *states):
        self.until(lambda: self.status['state'] in states)

    def until_says(self, words):
        self.until(lambda: words in self.status['detail'])

    def more_steps(self, count):
        wanted = self.until(lambda: self.status['state'] and self.status)['steps'] + count
        self.until(lambda: self.status['steps'] >= wanted)

    def call(self, name, kind=Trigger, **request):
        client = self.create_client(kind, name)
        self.until(client.service_is_ready)
        answer = client.call_async(kind.Request(**request))
        self.until(answer.done)
        return answer.result()

    def change_state(self, transition):
        """By its number, as Nav2's lifecycle manager asks."""
        return self.call('forager/change_state', ChangeState,
                         transition=Transition(id=transition)).success


@contextmanager
def executor():
    # The publishers of an earlier test stay on the graph until they are collected, and a simulation
    # would take them for a real robot's.
    gc.collect()
    context = rclpy.Context()
    rclpy.init(context=context)
    spinner = SingleThreadedExecutor(context=context)
    try:
        yield spinner
    finally:
        for node in spinner.get_nodes():
            node.destroy_node()
        rclpy.shutdown(context=context)


class Process:
    def __init__(self, probe, folder, command):
        self._probe, self._output = probe, folder / f'output-{time.monotonic_ns()}'
        with self._output.open('w') as output:
            self.popen = subprocess.Popen([sys.executable, *map(str, command)], cwd=ROOT,
                                          stdout=output, stderr=output, start_new_session=True)

    @classmethod
    def of_node(cls, probe, folder, name, **parameters):
        file = folder / f'parameters-{time.monotonic_ns()}.yaml'
        file.write_text(yaml.safe_dump({'/**': {'ros__parameters': parameters}}))
        return cls(probe, folder, ['-m', MODULES[name], '--ros-args', '-r',
                                   f'__ns:={probe.get_namespace()}', '--params-file', file])

    @property
    def output(self):
        return self._output.read_text()

    def exit_code(self, after=None, seconds=PATIENCE):
        """A signal goes to the whole group, as a terminal's does."""
        if after:
            os.killpg(self.popen.pid, after)
        self._probe.until(lambda: self.popen.poll() is not None, seconds)
        return self.popen.returncode

    def kill(self):
        if self.popen.poll() is None:
            os.killpg(self.popen.pid, signal.SIGKILL)
            self.popen.wait()
