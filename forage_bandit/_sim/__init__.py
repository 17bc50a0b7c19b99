"""Simulated fields, robots and experiments."""
