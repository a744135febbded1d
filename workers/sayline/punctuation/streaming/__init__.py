"""Continuous speech. `sentences` is the method, and `stream` keeps its state for a caller."""
