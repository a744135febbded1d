"""Argument parsing and printing for `sayline-train`."""
