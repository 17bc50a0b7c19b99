"""Show a run from its log or a team's logs, or a recording: a bag or a survey table.

examples:
  forage report run.jsonl --out run.html
  forage report run-robot1.jsonl run-robot2.jsonl --out team.gif --out patches.csv
  forage report counts.csv --set source_kind=radiation --out answer.json
  forage report drone.csv --set threshold=1.5 --out site.html --out site.geojson
  forage report scans.csv --by MAC --column RSSI --set map_accuracy=6
  forage report scans.csv --where MAC=02:00:00:00:00:01 --set source_kind=radio
  forage report run.jsonl --set operator='Night shift' --readings readings.csv
  forage report june.jsonl --since may.jsonl
  forage report my_bag --reward /lux --reward-field illuminance
  forage report walk.txt --xy base_east base_north --column signal --set no_signal=[-200]
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from .._checks import InputError
from .common import output_path
from .progress import progress, say, steps

if TYPE_CHECKING:
    from .._report.replay import Replay

_FORMS = ('.html', '.png', '.gif', '.csv', '.json', '.geojson')


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('log', type=Path, nargs='+', metavar='LOG',
                        help="the forager's log_file, one for each of a team, a bag or a survey")
    parser.add_argument('--out', type=Path, action='append', metavar='FILE',
                        help=f'{", ".join(_FORMS)}; may be repeated (default: LOG as .html)')
    parser.add_argument('--readings', type=Path, metavar='FILE',
                        help='a .csv with a row for each single reading')
    parser.add_argument('--set', action='append', default=[], metavar='NAME=VALUE',
                        help='any parameter of the mission or of the wind; for a log, source_kind '
                             'or a label, such as site_name, operator or serial_number')
    parser.add_argument('--since', type=Path, nargs='+', metavar='OLD',
                        help='an earlier log or survey of this floor, to list what has changed')
    recording = parser.add_argument_group('for a bag or a survey')
    recording.add_argument('--map', metavar='YAML', help="a map file, or a bag's topic (default: "
                           'the only map topic, or else the ground covered)')
    recording.add_argument('--minimize', action='store_const', const=True,
                           help='the lowest reading is the best')
    recording.add_argument('--patch-size', type=float, metavar='M',
                           help='in metres (default: 1.0, or what suits a survey by GPS)')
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
    survey.add_argument('--xy', nargs=2, metavar='NAME', help='the names or numbers of the '
                        "position's columns (default: x y, or longitude latitude)")
    survey.add_argument('--degrees', action='store_const', const=True,
                        help='those are longitude and latitude, though their names do not say so')
    survey.add_argument('--column', metavar='NAME', help='the name or number of the readings, or '
                        "a pattern such as 'rssi_*' (default: the only ones, or on a page all)")
    survey.add_argument('--by', metavar='NAME',
                        help='a column such as an address, each of whose values is a channel')
    survey.add_argument('--where', action='append', metavar='COLUMN=VALUE',
                        help='only those rows; the value may be a pattern, and this be repeated')
    survey.add_argument('--sheet', metavar='NAME',
                        help="a workbook's (default: the only one with data)")


def run(options: argparse.Namespace) -> None:
    from .._report.areas import weigh_together
    from .._report.replay import Replay
    from .._report.since import compare
    from .._report.single_readings import write_readings
    from .sources import inputs_of, read_sources

    sources, earlier = (list(dict.fromkeys(path.expanduser().resolve() for path in paths))
                        for paths in (options.log, options.since or ()))
    inputs = inputs_of([*sources, *earlier], options)
    outs = [output_path(out, *_FORMS, inputs=inputs)
            for out in options.out or [sources[0].with_suffix('.html')]]
    readings = options.readings and output_path(options.readings, '.csv', inputs=[*inputs, *outs])
    forms = {out.suffix.lower() for out in outs}
    files = ', '.join(each.name for each in sources)
    with_a_choice = forms == {'.html'} and not earlier
    with steps(2 + bool(earlier) + len(outs) + bool(readings)) as begin:
        begin('reading')
        logs = read_sources(sources, options, with_a_choice)
        if '.geojson' in forms and not logs[0][0][0].earth:
            raise InputError('GeoJSON needs places in latitude and longitude, and these are in the '
                             'frame of a map; ask for .csv or .json')
        begin('weighing the readings')
        columns = [[Replay.of(*area) for area in areas] for areas in logs]
        for areas in columns:
            weigh_together(areas)
        if earlier:
            begin('comparing')
            compare(columns[0], [Replay.of(*area)
                                 for area in read_sources(earlier, options, False)[0]])
            files += f', since {", ".join(each.name for each in earlier)}'
        for out in outs:
            begin(f'writing {out.name}')
            _write(columns, out, files)
            say(f'report: {out}')
        if readings:
            begin(f'writing {readings.name}')
            write_readings(columns, readings)
            say(f'readings: {readings}')


def _write(columns: list[list['Replay']], out: Path, files: str) -> None:
    from .._report.answer import write_geojson, write_json
    from .._report.areas import leading
    from .._report.page import write_html
    from .._report.pictures import FRAMES, write_gif, write_png
    from .._report.table import write_csv

    areas = columns[0]
    match out.suffix.lower():
        case '.html':
            write_html(columns, out, files)
        case '.png':
            write_png(leading(areas), out, files)
        case '.gif':
            replay = leading(areas)
            frames = min(FRAMES, replay.main.pulls)
            write_gif(replay, out, progress(replay.stages(frames), frames + 1, 'drawing'))
        case '.csv':
            write_csv(areas, out)
        case '.json':
            write_json(areas, out)
        case '.geojson':
            write_geojson(areas, out)
