"""What the forager and the simulator share."""
