"""`forage bench` on the six fields of Kolakowski's Bluetooth survey, inside the flat's walls.

    python benchmarks/survey.py FOLDER   # with calibration_df.csv and layout.csv
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.path import Path as Polygon
from PIL import Image

from forage_bandit._cli.main import main

CELL = 0.05


def save_flat(folder, scratch):
    layout = np.genfromtxt(folder / 'layout.csv', delimiter=',', names=True)
    outline = np.c_[layout['x'], layout['y']]
    low, high = outline.min(axis=0) - CELL, outline.max(axis=0) + CELL
    x, y = np.meshgrid(*(np.arange(a, b, CELL) + CELL / 2 for a, b in zip(low, high, strict=True)))
    inside = Polygon(outline).contains_points(np.c_[x.ravel(), y.ravel()]).reshape(x.shape)
    Image.fromarray(inside[::-1].astype(np.uint8) * 255).save(f'{scratch}/flat.png')
    Path(scratch, 'flat.yaml').write_text(
        f'image: flat.png\nresolution: {CELL}\norigin: [{low[0]}, {low[1]}, 0]\nnegate: 0\n'
        'free_thresh: 0.196\noccupied_thresh: 0.65\n')
    return f'{scratch}/flat.yaml'


if __name__ == '__main__':
    folder = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        floor = save_flat(folder, scratch)
        for receiver in range(1, 7):
            print(f'rssi_{receiver}')
            main(['bench', f'--map={floor}', f'--field={folder}/calibration_df.csv',
                  f'--column=rssi_{receiver}', '--patch-size=0.5', '--runs=20',
                  f'--out={scratch}/plot.png'])
