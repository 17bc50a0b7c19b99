"""Show a run from its log or a team's logs, or a recording: a rosbag2 or a survey table.

examples:
  forage report run.jsonl --out run.html
  forage report run-robot1.jsonl run-robot2.jsonl --out team.gif --out patches.csv
  forage report counts.csv --set source_kind=radiation --out answer.json
  forage report my_bag --reward /lux --reward-field illuminance
  forage report walk.txt --xy base_east base_north --column signal --set no_signal=[-200]
"""

import argparse
from pathlib import Path

from .common import output_path, progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('log', type=Path, nargs='+', metavar='LOG',
                        help="the forager's log_file, one for each of a team, a bag or a survey")
    parser.add_argument('--out', type=Path, action='append', metavar='FILE',
                        help='.html, .png, .gif, .csv or .json; may be repeated (default: LOG as '
                             '.html)')
    parser.add_argument('--set', action='append', default=[], metavar='NAME=VALUE',
                        help='any parameter of the mission or of the wind; for a log, sensor_name, '
                             'sensor_unit or source_kind')
    recording = parser.add_argument_group('for a bag or a survey')
    recording.add_argument('--map', metavar='YAML', help="a map file, or a bag's topic (default: "
                           'the only map topic, or else the ground covered)')
    recording.add_argument('--minimize', action='store_const', const=True,
                           help='the lowest reading is the best')
    recording.add_argument('--patch-size', type=float, metavar='M', help='in metres (default: 1.0)')
    recording.add_argument('--robot-radius', type=float, metavar='M',
                           help='in metres (default: 0.22)')
    bag = parser.add_argument_group('for a bag')
    for role in ('pose', 'reward'):
        bag.add_argument(f'--{role}', metavar='TOPIC',
                         help=f'the {role} topic (default: the only one that fits)')
    bag.add_argument('--wind', metavar='TOPIC',
                     help="the anemometer's, for source_kind gas (default: one named like it)")
    bag.add_argument('--reward-field', metavar='PATH', help="the reading's field (default: data)")
    bag.add_argument('--frame', metavar='NAME',
                     help="the sensor's frame, for a pose from TF (default: base_link)")
    bag.add_argument('--msgs', type=Path, action='append', metavar='FOLDER',
                     help='where the .msg files of custom types are, if the bag lacks them')
    survey = parser.add_argument_group('for a survey')
    survey.add_argument('--xy', nargs=2, metavar='NAME', help='the position (default: x y)')
    survey.add_argument('--column', metavar='NAME', help='the readings, if that is not plain')


def run(options: argparse.Namespace) -> None:
    from .._report.answer import write_json
    from .._report.page import write_html
    from .._report.pictures import FRAMES, write_gif, write_png
    from .._report.replay import Replay
    from .._report.table import write_csv
    from .sources import inputs_of, read_sources

    sources = list(dict.fromkeys(path.expanduser().resolve() for path in options.log))
    inputs = inputs_of(sources, options)
    outs = [output_path(out, '.html', '.png', '.gif', '.csv', '.json', inputs=inputs)
            for out in options.out or [sources[0].with_suffix('.html')]]
    replay = Replay(*read_sources(sources, options))
    for out in outs:
        match out.suffix.lower():
            case '.html':
                write_html(replay, out, ', '.join(source.name for source in sources))
            case '.png':
                write_png(replay, out)
            case '.gif':
                frames = min(FRAMES, len(replay.main.pulls))
                write_gif(replay, out, progress(replay.stages(frames), frames, 'drawing'))
            case '.csv':
                write_csv(replay, out)
            case '.json':
                write_json(replay, out)
        print(f'report: {out}')
