"""Judges each pull, and writes it into the evidence log with any doubt about it."""
