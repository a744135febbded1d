"""Argument parsing and printing. Commands import their engines late, so that `--help` is quick."""
