"""Checks that follow the readings as they come. Each writes what it finds into the evidence log."""
