"""The seconds until `forage watch` shows in Chromium what a real node has done. Needs Linux.

    python benchmarks/watch.py MAP.yaml
"""

import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rclpy
from load import POSE_PERIOD, Robot, forager
from std_srvs.srv import Trigger

from forage_bandit._ros.common.messages import header

sys.path.insert(0, str(Path(__file__).parents[1] / 'test'))


@contextmanager
def watching(log):
    """Gives the process's id and the page's address."""
    with subprocess.Popen([sys.executable, '-m', 'forage_bandit', 'watch', log, '--port=0'],
                          stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.pid, process.stdout.readline().split()[1]
        finally:
            process.terminate()


def main(path):
    from support.browser import browser
    robot, rng, lags = Robot(path), np.random.default_rng(0), []
    robot.node.create_timer(POSE_PERIOD, lambda: (
        robot.move(POSE_PERIOD, header(robot.node, 'map')), robot.read()))
    clients = {name: robot.node.create_client(Trigger, f'forage/{name}')
               for name in ('pause', 'resume')}

    def until(condition):
        while not condition():
            rclpy.spin_once(robot.node, timeout_sec=0.01)
        return time.monotonic()

    def wait(seconds):
        end = time.monotonic() + seconds
        return until(lambda: time.monotonic() > end)

    with (tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, forager(folder),
          watching(f'{folder}/log') as (_, address), browser(f'{folder}/profile') as page):
        page.open(address)
        until(lambda: page.count('header'))
        for count in range(1, 11):
            asked = wait(rng.uniform(3, 4))
            clients['pause'].call_async(Trigger.Request())
            lags.append([until(lambda: 'paused' in page.text('#states')) - asked,
                         until(lambda: page.text('.troubles table').count('\tpaused') == count  # noqa: B023
                               ) - asked])
            clients['resume'].call_async(Trigger.Request())
    for name, seconds in zip(('the state', 'the whole report'), np.transpose(lags), strict=True):
        print(f'{name}: {seconds.mean():.2f} s on average, and {seconds.max():.2f} s at most')


if __name__ == '__main__':
    main(sys.argv[1])
