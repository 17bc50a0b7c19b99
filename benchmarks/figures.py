"""Measures every figure of the docs, and writes it into its place there.

    python benchmarks/figures.py [NAME...]

A place lies between `<!-- figure: NAME -->` and `<!-- end -->`. A NAME is a function of one of the
modules beside this one, or `sim` and the arguments of `forage sim`, whose summary is then shown.
"""

import os

os.environ['OPENBLAS_NUM_THREADS'] = '1'

import argparse
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / 'test'))  # Some missions are those of the tests, with other seeds.

import costs  # noqa: E402
import fields  # noqa: E402
import peaks  # noqa: E402
import sources  # noqa: E402
import sweeps  # noqa: E402

PAGES = [ROOT / 'README.md', *sorted(ROOT.glob('docs/*.md'))]
PLACE = re.compile(r'(<!-- figure: (.*?) -->\n).*?(<!-- end -->)', re.DOTALL)


def forage(*arguments):
    return subprocess.run([sys.executable, '-m', 'forage_bandit', *arguments], cwd=ROOT, text=True,
                          stdout=subprocess.PIPE, check=True).stdout


def papers(_):
    said = forage('reproduce', '--effort', '0.5', '--out', 'docs/images')
    return f'```text\n{said.replace("docs/images/", "")}```'


PARTS = {part.__name__: part for part in (
    peaks.minutes, peaks.two_peaks, peaks.regret, sweeps.hardest_spots, sweeps.failing_sensors,
    sweeps.teams, sweeps.patrols, sources.one_source, sources.store, fields.maps,
    costs.decisions, costs.steps, costs.long_survey, papers)}


def measure(name, pool):
    if name in PARTS:
        return PARTS[name](pool)
    summary = forage(*shlex.split(name), '--speed=200').partition('\nsummary\n')[2]
    return f'```text\nsummary\n{summary}```'


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument('names', nargs='*', metavar='NAME', help='its first word (default: all)')
    wanted = parser.parse_args().names
    names = dict.fromkeys(found[2] for page in PAGES for found in PLACE.finditer(page.read_text()))
    with ProcessPoolExecutor() as pool:
        for name in (each for each in names if not wanted or each.split()[0] in wanted):
            began = time.monotonic()
            figure = measure(name, pool)
            print(f'{name}, in {time.monotonic() - began:.0f} s:\n{figure}\n', flush=True)
            for page in PAGES:
                page.write_text(PLACE.sub(
                    lambda found, name=name, figure=figure: f'{found[1]}{figure}\n{found[3]}'
                    if found[2] == name else found[0], page.read_text()))


if __name__ == '__main__':
    main()
