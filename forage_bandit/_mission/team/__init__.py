"""Robots that share readings and intentions, each deciding for itself."""
