"""Gives the policy its next goal, and ends a round when nothing is left to read."""
