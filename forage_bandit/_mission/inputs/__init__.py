"""Poses, readings and the time, as they come in."""
