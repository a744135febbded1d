"""Defaults and limits, apart from the engine so that `--help` need not load it."""

DEFAULT_K = 2
"""On development data, half of what 8 paths gain, for a tenth more time than one."""

MAX_NETWORK_WORDS = 1_000
"""Minutes of speech, and what one core translates well within a turn of the worker's loop."""
