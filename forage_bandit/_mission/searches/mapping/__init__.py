"""The search for a map of the whole field."""
