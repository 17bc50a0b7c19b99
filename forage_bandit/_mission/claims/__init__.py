"""What the mission says of the floor: the best spot, the hot spots and the all-clear."""
