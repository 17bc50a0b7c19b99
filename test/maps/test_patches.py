import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import ndimage
from support.floors import LOWER_DOOR, UPPER_DOOR, floor, two_rooms

from forage_bandit import Grid, MapError, build_patches
from forage_bandit._maps.clearance import erode
from forage_bandit._maps.grid import cell_at, to_world


@st.composite
def grids(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2 ** 32)))
    data = np.zeros(rng.integers(10, 60, 2), np.int8)
    for _ in range(rng.integers(12)):
        (row, column), (height, width) = rng.integers(data.shape), rng.permutation(
            [rng.integers(1, 4), rng.integers(1, 40)])
        data[row:row + height, column:column + width] = rng.choice([-1, 30, 70, 100])
    return Grid(data, 0.1, (*rng.uniform(-9, 9, 2), draw(st.sampled_from([0, 0, 0.7, math.pi]))))


def clearances(grid):
    free = np.pad((grid.data >= 0) & (grid.data < 50), 1)
    return ndimage.distance_transform_edt(free)[1:-1, 1:-1] * grid.resolution


@given(grids(), st.floats(0, 6))
def test_erosion_is_a_threshold_of_the_distance_transform(grid, radius):
    free = (grid.data >= 0) & (grid.data < 50)
    assert (erode(free, radius) == (clearances(grid) / grid.resolution > radius + 1e-6)).all()


@given(grids(), st.sampled_from([0.3, 0.55, 1.0, 2.5]), st.sampled_from([0.0, 0.15, 0.22, 0.35]))
def test_patches_cover_just_what_a_flood_fill_reaches(grid, size, radius):
    regions, count = ndimage.label(clearances(grid) > radius)
    assume(count)
    cells = np.argwhere(regions)
    first = cells[len(cells) // 2]
    patches = build_patches(grid, size, radius, start=to_world(grid, *first))
    assert nx.is_connected(patches.graph)
    for cell in cells[::7]:
        reached = regions[tuple(cell)] == regions[tuple(first)]
        assert (patches.locate(*to_world(grid, *cell)) is not None) == reached
    for node, point in patches.graph.nodes(data='pos'):
        assert regions[cell_at(grid, *point)] == regions[tuple(first)]
        assert patches.locate(*point) == node


@given(grids())
def test_edges_are_the_pairs_of_patches_whose_cells_touch(grid):
    assume((clearances(grid) > 0.22).any())
    patches = build_patches(grid)
    raster = patches._cells.raster()
    pairs = np.r_[np.c_[raster[1:].ravel(), raster[:-1].ravel()],
                  np.c_[raster[:, 1:].ravel(), raster[:, :-1].ravel()]]
    touching = {frozenset(pair) for pair in pairs.tolist() if min(pair) >= 0 and len({*pair}) == 2}
    assert set(map(frozenset, patches.graph.edges)) == touching
    places = patches.graph.nodes(data='pos')
    for a, b, length in patches.graph.edges(data='length'):
        assert length == pytest.approx(math.dist(places[a], places[b]))


def test_a_tile_that_a_wall_splits_is_two_patches():
    patches = build_patches(floor(6, 6, (2.5, 0, 2.6, 5)), robot_radius=0.1)
    left, right = patches.locate(2.2, 1.5), patches.locate(2.9, 1.5)
    assert nx.shortest_path_length(patches.graph, left, right) > 6


@pytest.mark.parametrize(('door', 'passes'), [(0.5, True), (0.4, False)])
@pytest.mark.parametrize('at', [1.0, 1.3, 1.8])
def test_a_door_is_open_just_if_the_robot_fits(door, passes, at):
    grid = floor(8, 4, (3.4, 0, 3.5, at), (3.4, at + door, 3.5, 4))
    assert (build_patches(grid, start=(1, 1)).locate(6, 2) is not None) == passes


def test_tiles_stay_put_when_the_origin_moves():
    grid = two_rooms()
    grown = Grid(np.pad(grid.data, ((3, 0), (17, 5)), constant_values=-1), 0.1, (-1.7, -0.3, 0))
    before, after = (sorted(np.round([p for _, p in build_patches(each).graph.nodes(data='pos')], 6)
                            .tolist()) for each in (grid, grown))
    assert before == after


def test_start_picks_the_region_and_none_the_largest():
    grid = floor(10, 4, (3, 0, 3.1, 4))
    assert build_patches(grid).locate(1, 1) is None
    assert build_patches(grid, start=(1, 1)).locate(8, 1) is None
    assert build_patches(grid, start=(2.95, 1)).locate(1, 1) is not None  # in the inflated zone


def test_free_space_is_a_threshold():
    grid = two_rooms()
    doubtful = Grid(np.maximum(grid.data, 35), grid.resolution)
    assert len(build_patches(doubtful).graph) == len(build_patches(grid).graph)


def test_a_costmap_is_not_inflated_again():
    data = np.full((20, 60), 60, np.int8)
    data[:, 30], data[9:11, 30] = 99, 98
    assert build_patches(Grid(data, 0.1), start=(1, 1), costmap=True).locate(5, 1) is not None


def test_a_keepout_mask_closes_doors():
    mask = two_rooms(LOWER_DOOR, UPPER_DOOR)
    assert build_patches(two_rooms(), start=(1, 1), keepout=mask).locate(8, 3) is None


@pytest.mark.parametrize(('arguments', 'words'), [
    ({'robot_radius': 4}, 'no free space'), ({'patch_size': 0.01}, 'below the cell size'),
    ({'patch_size': math.nan}, 'patch_size must be'), ({'start': (50, 50)}, 'the start')])
def test_refusals(arguments, words):
    with pytest.raises(ValueError, match=words):
        build_patches(two_rooms(), **arguments)


def test_too_many_patches_are_refused():
    with pytest.raises(MapError, match='raise patch_size'):
        build_patches(Grid(np.zeros((500, 500)), 1.0), robot_radius=0)


def test_a_path_in_place_of_a_grid_is_named():
    with pytest.raises(MapError, match='such as load_map gives'):
        build_patches('map.yaml')
