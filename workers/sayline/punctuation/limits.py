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

MAX_UNMARKED = 100
"""Words in a row with no mark, after which text that had marks counts as having lost them."""

MAX_OPENING = 40
"""Words that a stream waits for the input's first mark, unless its first word is in lower case."""
