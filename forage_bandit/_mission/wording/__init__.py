"""Turns reasons and claims into words, for the status, the action and the report alike."""
