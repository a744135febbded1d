"""How long a stream waits, and so how much it holds."""

DEFAULT_LOOKAHEAD = 4
"""Words after a gap. Fewer cost accuracy quickly, and more gain little."""

MAX_LOOKAHEAD = 100
"""Each gap has a window of its own, so a word's cost grows with the lookahead."""

LAST_WORDS = 20
"""Published words that a stream keeps at least, since another model may take it over."""

DEFAULT_MAX_WORDS = 60
"""Few spoken sentences are longer, and a listener should not wait for one that is."""

MAX_SILENCE = 100
"""Columns in a row with no word, after which the speech counts as ended."""
