"""A digest of all that seeded missions and their reports say, to show that a change altered none.

    python benchmarks/traces.py [FOLDER] > before    # Then change the code, and compare.

With a folder it also writes each trace there, so that the first difference can be found. It borrows
the tests' robots, so it needs what `make test` installs.
"""

import hashlib
import json
import math
import os
import random
import re
import secrets
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
os.environ.setdefault('OMP_NUM_THREADS', '1')
sys.path[:0] = [str(ROOT), str(ROOT / 'test')]

from support.faults import PEAK, START, Trial, shifted  # noqa: E402
from support.floors import LOWER_DOOR, UPPER_DOOR, two_rooms  # noqa: E402
from support.logs import Logged  # noqa: E402
from support.sensing import Sensing, bump  # noqa: E402
from support.sources import DRUM, HALL, LEAK, counts, seeking  # noqa: E402
from support.team import Member, Team  # noqa: E402
from support.verdicts import leaks, sweeping  # noqa: E402

from forage_bandit._cli.main import main  # noqa: E402
from forage_bandit._storage.run_log import EVENT_TYPES, event_record  # noqa: E402

# A kind gives its robots, and then yields the seconds to run between the things that it does.
Script = Iterator[Any]
KINDS: dict[str, Callable[[], Script]] = {}
SURVEYS = {'small_leak.csv': ['--set', 'threshold=0.5'], 'narrow_plume.csv': [],
           'degrees.csv': ['--set', 'source_kind=radiation', '--set', 'least_strength=500'],
           'one_a_room.csv': ['--set', 'threshold=1000']}


def kind(script: Callable[[], Script]) -> Callable[[], Script]:
    KINDS[script.__name__] = script
    return script


def hill(trial: Sensing, at: tuple) -> float:
    return trial.noisy(bump(at))


@kind
def battery() -> Script:
    yield [trial := Sensing(hill, max_duration=70)]
    share = 0.3
    for _ in range(70):
        docked = trial.at(START, 0.3) and trial.time > 10
        share = min(1.0, share + (0.1 if docked else -0.01))
        trial.mission.on_battery(share, docked)
        yield 2


@kind
def failed_goals() -> Script:
    yield [trial := sweeping(leaks(PEAK), retry_after=10, goal_timeout=6)]
    trial.robot.set_map(two_rooms(LOWER_DOOR, UPPER_DOOR))
    yield 40
    trial.robot.set_map(two_rooms())
    for fault in ('nav_down', 'goals_lost', 'stops_short', 'stuck', 'no_pose'):
        trial.faults = {fault}
        yield 12
    trial.faults = set()
    yield 60


@kind
def loop_closure() -> Script:
    yield [trial := Sensing(hill, confidence=0.99)]
    yield 40
    trial.robot.pose = trial.robot.pose._replace(x=2.5, y=4.5)
    trial.show_map(shifted(two_rooms(), 0.03))
    yield 80


@kind
def requests() -> Script:
    yield [trial := sweeping(leaks(PEAK), max_steps=40)]
    for request in (lambda: trial.mission.hint(1.5, 4.5), trial.mission.pause,
                    trial.mission.resume, trial.mission.go_home, trial.mission.restart,
                    lambda: trial.person_sends((3, 3)), trial.mission.reset,
                    lambda: trial.mission.configure(search_polygon=[5, 0, 10, 0, 10, 6, 5, 6],
                                                    max_steps=0), trial.mission.restart):
        yield 12
        request()
    yield 60


@kind
def patrol_for_peaks() -> Script:
    yield [trial := Sensing(leaks(PEAK), patrol=True)]
    yield 170
    trial.read = leaks(PEAK, (2, 4.5))
    yield 90


@kind
def silence() -> Script:
    yield [trial := Sensing(lambda trial, at: math.nan if at[0] > 7 else hill(trial, at))]
    yield 70
    trial.read = lambda trial, at: 0.25
    yield 60


@kind
def sources_with_a_threshold() -> Script:
    yield [seeking('drum', DRUM, threshold=100, avoid_above=150)]
    yield 90


@kind
def source_of_least_strength() -> Script:
    yield [seeking('drum', DRUM, least_strength=200)]
    yield 90


@kind
def patrol_for_sources() -> Script:
    yield [seeking('drum', DRUM, patrol=True)]
    yield 70


@kind
def leak() -> Script:
    yield [seeking('plume', LEAK, grid=HALL, source_radius=1.5)]
    yield 70


@kind
def team_among_sources() -> Script:
    yield [Member(counts(DRUM), index, two_rooms(), source_kind='radiation', confidence=0.9)
           for index in range(2)]
    yield 50


@kind
def team_sweep() -> Script:
    yield [Member(leaks(PEAK), index, two_rooms(), threshold=0.5) for index in range(2)]
    yield 90


def reported(folder: Path, *arguments: Any) -> Iterator[str]:
    for name in ('report.json', 'report.html'):
        main(['report', *map(str, arguments), '--out', str(folder / name)])
        text = (folder / name).read_text()
        yield from re.sub(r'base64,[\w+/=]+|\d{4}-\d\d-\d\d[ T][\d:]+', '', text).split('</')


def run(script: Script, folder: Path) -> Iterator[str]:
    robots: list[Trial] = next(script)
    logs = [Logged(robot, folder / f'{index}.jsonl') for index, robot in enumerate(robots)]
    team = Team(robots)
    for seconds in script:
        for _ in range(seconds // 2):
            team.run(2)
            for robot in robots:
                events = [event_record(each) for each in robot.events if type(each) in EVENT_TYPES]
                robot.events.clear()
                for record in [*events, robot.status]:
                    record.pop('remarks', None)
                    yield json.dumps(record, sort_keys=True, default=lambda _: None)
    yield from reported(folder, *(log.close() for log in logs))


def digest(name: str) -> str:
    # Robots draw their origins at random, and those order a team's evidence.
    stream = random.Random(0)
    secrets.randbits = stream.getrandbits
    secrets.randbelow = stream.randrange
    with tempfile.TemporaryDirectory() as temporary, redirect_stdout(None):
        folder = Path(temporary)
        if name in KINDS:
            lines = run(KINDS[name](), folder)
        else:
            lines = reported(folder, ROOT / 'test/cli/surveys' / name, *SURVEYS[name])
        # Rounding errors may differ with the order of a sum.
        text = re.sub(r'\d\.\d{7,}(e[-+]\d+)?', lambda number: f'{float(number[0]):.6g}',
                      '\n'.join(lines))
    if sys.argv[1:]:
        Path(sys.argv[1]).mkdir(exist_ok=True)
        Path(sys.argv[1], name).write_text(text)
    return f'{hashlib.sha1(text.encode()).hexdigest()[:12]} {name}'


if __name__ == '__main__':
    with ProcessPoolExecutor(2) as pool:
        print(*pool.map(digest, [*KINDS, *SURVEYS]), sep='\n')
