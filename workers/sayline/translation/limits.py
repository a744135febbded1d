"""Defaults and limits of translation.

They are here so that `sayline --help` can show them without importing NumPy.
"""

DEFAULT_K = 2
"""Paths to translate. On development data, 2 gain half as much as 8, for 10% more time than 1."""

MAX_NETWORK_WORDS = 1_000
"""Words in one network. This is several minutes of speech."""

MAX_NETWORK_ARCS = 50_000
"""Arcs in one network, all of which the search reads. An arc counts once for each word in it."""

MAX_NETWORK_TOKENS = 2_000
"""Tokens in one network, with each sentence's prefix and end.

A thousand words of news come to about 1,700.
"""

MAX_SENTENCE_TOKENS = 500
"""Tokens in one sentence. The models have 512 positions."""

MAX_TOKENS_SIDE_BY_SIDE = 200
"""The paths of a longer sentence are translated one at a time, to bound the memory."""

MAX_STEPS = 2_200
"""Steps of the decoder for one network. The tokens do not bound them: a model may repeat itself."""

TOKENS_TO_DOUBLE_A_STEP = 400
"""A step in a sentence of this length counts double, because it attends to the whole sentence."""
