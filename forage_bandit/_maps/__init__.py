"""Occupancy grids and their patches. Positions are (x, y) in metres in the map frame."""
