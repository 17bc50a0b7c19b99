"""Turns a goal into waypoints, and follows what navigation makes of them."""
