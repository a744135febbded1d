"""Defaults and limits, apart from the engine so that `--help` need not load it."""

DEFAULT_K = 2
"""On development data, half of what 8 paths gain, for a tenth more time than one."""

MAX_NETWORK_WORDS = 1_000
"""Minutes of speech."""

MAX_NETWORK_ARCS = 50_000
"""The search for paths reads them all. An arc of several words counts once for each."""

MAX_NETWORK_TOKENS = 2_000
"""With each sentence's prefix and end. A thousand words of news come to about 1,700."""

MAX_SENTENCE_TOKENS = 500
"""The models have 512 positions."""

MAX_TOKENS_SIDE_BY_SIDE = 200
"""The paths of a longer sentence are translated one at a time, to bound the memory."""

MAX_STEPS = 2_200
"""Of the decoder, for one network. Tokens do not bound them: a model may repeat itself."""

TOKENS_TO_DOUBLE_A_STEP = 400
"""Each step attends to the whole sentence, so in one of this length it costs about double."""
