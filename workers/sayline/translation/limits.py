"""Defaults and limits, apart from the engine so that `--help` need not load it."""

DEFAULT_K = 4

MAX_NETWORK_WORDS = 1_000
"""Minutes of speech, and what one core translates well within a turn of the worker's loop."""
