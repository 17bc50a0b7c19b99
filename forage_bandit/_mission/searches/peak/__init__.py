"""The search for the best spot."""
