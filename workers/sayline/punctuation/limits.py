"""How long a stream waits, and so how much it holds.

They are here so that `sayline --help` can show them without importing NumPy.
"""

DEFAULT_LOOKAHEAD = 4
"""How many words a stream waits for after a gap. Fewer lose accuracy, and more gain little."""

MAX_LOOKAHEAD = 100
"""The largest lookahead. Its words are read with each sentence, so the cost grows with it."""

LAST_WORDS = 20
"""A stream keeps at least this many published words, as context for any model that takes over."""

DEFAULT_MAX_WORDS = 60
"""A sentence is published unfinished at this length, so that the listener does not wait."""

MAX_SILENCE = 100
"""After this many columns in a row with no word, the speech counts as ended."""

MAX_UNMARKED = 100
"""After this many words in a row with no mark, the model takes over from the input's own marks."""

MAX_TURNS_A_MARK = 2
"""A whole text with more changes of speaker than this for each mark is not really punctuated."""

MAX_OPENING = 40
"""How many words a stream waits for the input's first mark, unless it begins in lower case."""
