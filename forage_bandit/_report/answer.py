"""The status that a run or a recording comes to, as JSON."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from .replay import Replay


def write_json(replay: Replay, path: Path) -> None:
    path.write_text(json.dumps(_status(replay), indent=2) + '\n', encoding='utf-8')


def _status(replay: Replay) -> dict[str, Any]:
    """It has the fields of a mission's status. A log's own last one gives the robot's state."""
    main = replay.main
    seconds = np.diff(main.times, prepend=main.times[0]).clip(0, replay.settings.sensor_timeout)
    status: dict[str, Any] = {
        'state': 'finished', 'detail': '', 'chosen_by': None, 'steps': len(main.pulls),
        'duration': replay.end * main.log.timed, 'distance': main.distance(),
        'exposure': float(np.nansum(seconds * main.values)) * main.log.timed,
        'patches': replay.patches.count, 'set_aside': 0,
        'readings': sum(pull['count'] for pull in main.pulls), 'dropped': {}, 'team': None,
        'inputs': dict.fromkeys(('map', 'pose', 'reward'))}
    if main.log.source == 'log':
        status |= {name: main.status[name] for name in status if name in main.status}
    else:
        status['dropped'] = main.status['dropped']
    return status | {'best': replay.best and vars(replay.best), **replay.findings.as_dict()}
