"""How long a stream waits, and so how much it holds."""

DEFAULT_LOOKAHEAD = 4
"""Words after a gap. Fewer cost accuracy quickly, and more gain little."""

DEFAULT_MAX_WORDS = 60
"""Few spoken sentences are longer, and a listener should not wait for one that is."""

MAX_SILENCE = 100
"""Columns in a row with no word, after which the speech counts as ended."""
