"""How much a worker takes and writes at once."""

DEFAULT_MAX_BATCH = 100
"""Enough to spread the cost of a commit, and few enough that a stop is quick."""

MAX_RECORD_BYTES = 1_000_000
"""A default broker takes 1 MiB; the difference leaves room for its framing."""
