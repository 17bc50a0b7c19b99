"""The algorithms of the two papers, exactly; docs/algorithms.md maps equations to files."""
