"""Reads a table of places and readings, as spreadsheets save it or instruments log it."""
