"""The air of a ventilated floor. It goes from a supply to an extract, with eddies that swing."""

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import spsolve

from .._maps.grid import to_cells, to_world
from .._maps.patches import PatchCells

_CELL = 0.15  # The side of a cell in metres, unless there would be more than the most.
_MOST_CELLS = 60_000
_BRISK = 0.3  # Metres a second. A tenth of the floor has a faster draught than this.
_FASTEST = 0.8  # Nor is it faster than this at a vent.
_EDDIES = 0.07  # Their usual speed.
_EDDY_SIZE = 1.2  # In metres.
_SWING = 40.0  # Seconds in which the eddies come round.


class Draught:
    """Places and velocities are x + iy, in the map's frame."""

    def __init__(self, patches: PatchCells, rng: np.random.Generator) -> None:
        self._grid = grid = patches.grid
        self._stride = stride = max(round(_CELL / grid.resolution), 1,
                                    int(np.sqrt(patches.free.sum() / _MOST_CELLS)))
        self.side = stride * grid.resolution
        free = np.pad(patches.free, [(0, -size % stride) for size in patches.free.shape])
        # A rim of wall keeps the air on the map.
        self.open = np.pad(free.reshape(len(free) // stride, stride, -1, stride).all((1, 3)), 1)
        parts = ndimage.label(self.open)[0]
        waypoints = patches.waypoints @ [1, 1j]
        served = np.bincount(parts[self.cells(waypoints)], minlength=2)[1:]
        self.open &= parts == served.argmax() + 1
        self._turn = np.exp(1j * grid.origin[2])
        self.steady = self._between_vents(waypoints[self.open[self.cells(waypoints)]], rng)
        self._eddies = self._eddy(rng), self._eddy(rng)

    def cells(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows, columns = ((each / self._stride + 1).clip(0, size - 1).astype(int) for each, size in
                         zip(to_cells(self._grid, places.real, places.imag), self.open.shape,
                             strict=True))
        return rows, columns

    def places(self) -> np.ndarray:
        """The middle of each cell."""
        x, y = to_world(self._grid, *((np.indices(self.open.shape) - 0.5) * self._stride - 0.5))
        return x + 1j * y

    def velocities(self, places: np.ndarray, time: float) -> np.ndarray:
        at = self.cells(places)
        phase = 2 * np.pi * time / _SWING
        return (self.steady[at] + np.cos(phase) * self._eddies[0][at]
                + np.sin(phase) * self._eddies[1][at])

    def _between_vents(self, waypoints: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A potential flow, from one waypoint to another that is far from it."""
        ids = np.cumsum(self.open).reshape(self.open.shape) - 1
        along = self.open[:, :-1] & self.open[:, 1:]
        up = self.open[:-1] & self.open[1:]
        ends = np.r_[ids[:, :-1][along], ids[:-1][up]], np.r_[ids[:, 1:][along], ids[1:][up]]
        links = sparse.csr_matrix((np.ones(len(ends[0])), ends), (ids.max() + 1,) * 2)
        candidates = ids[self.cells(waypoints)]
        vents = [rng.choice(candidates)]
        for _ in range(2):
            steps = csgraph.dijkstra(links, directed=False, indices=vents[-1])[candidates]
            vents.append(rng.choice(candidates[steps >= 0.8 * steps.max()]))
        self.extract = self.places()[self.open][vents[2]]
        inflow = np.zeros(links.shape[0])
        pressure = np.zeros(self.open.shape)
        inflow[vents[1:]] = 1, -1
        pressure[self.open] = spsolve((csgraph.laplacian(links + links.T)
                                       + 1e-9 * sparse.identity(len(inflow))).tocsc(), inflow)
        east = np.pad(-np.diff(pressure, axis=1) * along, ((0, 0), (1, 1)))
        north = np.pad(-np.diff(pressure, axis=0) * up, ((1, 1), (0, 0)))
        flow = east[:, 1:] + east[:, :-1] + 1j * (north[1:] + north[:-1])
        flow *= _BRISK / (np.quantile(abs(flow[self.open]), 0.9) or 1.0)
        return self._turn * flow / np.maximum(1, abs(flow) / _FASTEST)

    def _eddy(self, rng: np.random.Generator) -> np.ndarray:
        """The curl of a random stream function, which fades toward the walls."""
        stream = ndimage.gaussian_filter(rng.standard_normal(self.open.shape),
                                         _EDDY_SIZE / self.side)
        stream *= np.tanh(ndimage.distance_transform_edt(self.open) * self.side / _EDDY_SIZE)
        up, along = np.gradient(stream)
        flow = (up - 1j * along) * self.open
        return self._turn * flow * _EDDIES / (abs(flow[self.open]).mean() or 1.0)
