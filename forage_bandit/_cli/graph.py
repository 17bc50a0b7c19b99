"""Cut a map into patches, say what was left out and why, and draw them.

examples:
  forage graph depot.yaml
  forage graph depot.yaml --patch-size 2 --start 3 4 --keepout mask.yaml --out depot.png
"""

import argparse
import warnings
from pathlib import Path

from .common import PICTURES, add_patch_arguments, output_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('map', type=Path, metavar='YAML', help='a map_server map')
    parser.add_argument('--out', type=Path, metavar='PNG',
                        help='the picture (default: NAME-patches.png, here)')
    add_patch_arguments(parser)
    parser.add_argument('--free-threshold', type=int, default=50, metavar='N',
                        help='known cells below this value are free (default: 50)')
    parser.add_argument('--start', type=float, nargs=2, metavar=('X', 'Y'),
                        help='keep what is reachable from here (default: the largest region)')
    parser.add_argument('--keepout', metavar='YAML', help='a keepout mask')


def run(options: argparse.Namespace) -> None:
    from .._maps.coverage import KINDS, MapCoverage
    from .._maps.loader import image_of, load_map, load_mask
    from .._maps.patches import PatchCells
    from .._report.patch_map import write_patch_map

    grid = load_map(options.map)
    keepout = load_mask(options.keepout) if options.keepout else None
    out = output_path(options.out or Path(f'{options.map.stem}-patches.png'), *PICTURES,
                      inputs=map(image_of, filter(None, (options.map, options.keepout))))
    cells = PatchCells(grid, options.patch_size, options.robot_radius, options.start,
                       free_threshold=options.free_threshold, keepout=keepout)
    coverage = MapCoverage(cells, keepout)
    print(f'{len(cells.waypoints):,} patches with {len(cells.edges):,} links cover '
          f'{coverage.areas["patches"]:,.0f} m2')
    for kind in KINDS[2:-1]:
        if coverage.areas[kind]:
            print(f'left out, {kind}: {coverage.areas[kind]:,.1f} m2')
    for doubt in coverage.doubts():
        warnings.warn(doubt, stacklevel=1)
    write_patch_map(coverage, options.map.name, out)
    print(f'picture: {out}')
