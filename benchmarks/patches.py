"""Time and memory of build_patches, beside one distance transform of the same grid.

    python benchmarks/patches.py MAP.yaml [MAP.yaml ...]

The first map is also tiled to 4000 x 7000 cells for the memory figure.
"""

import resource
import sys
import timeit
import warnings
from functools import partial

import numpy as np
from scipy import ndimage

from forage_bandit import Grid, build_patches, load_map


def compare(name: str, grid: Grid) -> None:
    ours = min(timeit.repeat(partial(build_patches, grid), number=1, repeat=3))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    transform = partial(ndimage.distance_transform_edt, grid.data == 0)
    theirs = min(timeit.repeat(transform, number=1, repeat=3))
    print(f'{name}: {grid.data.size / 1e6:.1f} M cells, {len(build_patches(grid).graph)} patches, '
          f'{ours:.3f} s, {ours / theirs:.2f} of a distance transform'
          + (f', peak {peak:.0f} MB' if name == 'tiled' else ''))


if __name__ == '__main__':
    warnings.simplefilter('ignore')
    first = load_map(sys.argv[1])
    core = first.data[20:-20, 20:-20]  # without the outer wall, so that the copies connect
    repeats = 4000 // core.shape[0] + 1, 7000 // core.shape[1] + 1
    compare('tiled', Grid(np.tile(core, repeats)[:4000, :7000].copy(), first.resolution))
    for path in sys.argv[1:]:
        compare(path, load_map(path))
