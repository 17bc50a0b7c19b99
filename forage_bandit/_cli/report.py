"""Show a run from its log, or from a rosbag2 recording of map, pose and sensor.

examples:
  forage report run.jsonl --out run.html
  forage report run.jsonl --out run.gif --out patches.csv
  forage report my_bag --reward /lux --reward-field illuminance
"""

import argparse
from functools import partial
from pathlib import Path

from .common import add_patch_arguments, output_path, progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('log', type=Path, metavar='LOG',
                        help="the forager's log_file, or a bag's folder")
    parser.add_argument('--out', type=Path, action='append', metavar='FILE',
                        help='.html, .png, .gif or .csv; may be repeated (default: LOG as .html)')
    bag = parser.add_argument_group('for a bag')
    for role in ('map', 'pose', 'reward'):
        bag.add_argument(f'--{role}', default='', metavar='TOPIC',
                         help=f'the {role} topic (default: the only one that fits)')
    bag.add_argument('--reward-field', default='data', metavar='PATH',
                     help="the reading's field (default: data)")
    bag.add_argument('--frame', default='base_link', metavar='NAME',
                     help="the sensor's frame, for a pose from TF (default: base_link)")
    bag.add_argument('--minimize', action='store_true', help='the lowest reading is the best')
    add_patch_arguments(bag)


def run(options: argparse.Namespace) -> None:
    from .._mission.settings import MissionSettings
    from .._report.page import write_html
    from .._report.pictures import FRAMES, write_gif, write_png
    from .._report.replay import Replay
    from .._report.table import write_csv
    from .._storage.bag import BagTopics, is_bag, read_bag
    from .._storage.log_reader import read_log

    source = options.log.expanduser()
    outs = [output_path(out, '.html', '.png', '.gif', '.csv', inputs=[source])
            for out in options.out or [source.resolve().with_suffix('.html')]]
    if is_bag(source):
        log = read_bag(source, BagTopics(options.map, options.pose, options.reward,
                                         options.reward_field, options.frame),
                       MissionSettings(patch_size=options.patch_size, minimize=options.minimize,
                                       robot_radius=options.robot_radius),
                       partial(progress, label='reading'))
    else:
        log = read_log(source)
    replay = Replay(log)
    for out in outs:
        match out.suffix.lower():
            case '.html':
                write_html(replay, out, source.resolve().name)
            case '.png':
                write_png(replay, out)
            case '.gif':
                frames = min(FRAMES, len(replay.values))
                write_gif(replay, out, progress(replay.stages(frames), frames, 'drawing'))
            case '.csv':
                write_csv(replay, out)
        print(f'report: {out}')
