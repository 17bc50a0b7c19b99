"""The search that rules out every source of `least_strength`."""
