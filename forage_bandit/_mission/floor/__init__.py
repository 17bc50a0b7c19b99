"""The map cut into patches, and which of those are to be searched."""
