"""Has a running forager survey its floor, and makes the report. Start it each night from cron.

    python3 examples/nightly_survey.py ~/surveys --threshold 30

Run it on the robot's computer, since the forager writes the log there. From the second night on,
the report also shows what has changed. The exit code is 0 only for an all-clear with no change.
"""

import argparse
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

import rclpy
from forage_bandit_msgs.action import Search
from rclpy.action import ActionClient

PATIENCE = 30.0  # The seconds for which the forager may be absent.


def wait(node, client, future, seconds=PATIENCE):
    """Return None if the time runs out. No result comes from a dead server, so that is watched."""
    deadline = time.monotonic() + seconds
    while not future.done() and time.monotonic() < deadline:
        if not client.wait_for_server(timeout_sec=PATIENCE):
            sys.exit('The forager has gone.')
        rclpy.spin_until_future_complete(node, future, timeout_sec=1.0)
    return future.result()


def survey(node, goal, seconds):
    client = ActionClient(node, Search, 'forage/search')
    if not client.wait_for_server(timeout_sec=PATIENCE):
        sys.exit('No forager serves forage/search.')
    handle = wait(node, client, client.send_goal_async(goal))
    if not (handle and handle.accepted):
        sys.exit('The forager is not active.')
    # A halt does not count toward a goal's max_duration, so the client keeps the time itself.
    if not wait(node, client, answer := handle.get_result_async(), seconds):
        handle.cancel_goal_async()
        if not wait(node, client, answer):
            sys.exit('The forager does not end the survey.')
    return answer.result().result


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument('folder', type=Path, help='for the logs and the reports')
    parser.add_argument('--threshold', type=float, required=True)
    parser.add_argument('--minutes', type=float, default=120.0, help='the most that it may take')
    options, ros_arguments = parser.parse_known_args()
    earlier = sorted(options.folder.glob('survey-*.html'))
    log = options.folder.resolve() / f'survey-{datetime.now():%Y%m%d-%H%M%S}.jsonl'

    rclpy.init(args=ros_arguments)
    goal = Search.Goal(threshold=options.threshold, has_threshold=True, log_file=str(log))
    result = survey(rclpy.create_node('nightly_survey'), goal, 60 * options.minutes)
    if result.error_code not in (result.NONE, result.NOT_CONFIDENT):
        sys.exit(f'The survey failed: {result.error_msg}')
    print(f'{result.verdict}: {result.summary}')

    since = ['--since', earlier[-1].with_suffix('.jsonl')] if earlier else []
    subprocess.run([sys.executable, '-m', 'forage_bandit', 'report', log, *since,
                    '--out', log.with_suffix('.html')], check=True)
    return 0 if result.verdict == 'clear' and not result.changes else 2


if __name__ == '__main__':
    sys.exit(main())
