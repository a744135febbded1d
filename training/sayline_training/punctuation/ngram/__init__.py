"""Training the hidden-event n-gram model. Start at `train`.

The text's `tokens` go through `counting` and `kneser_ney`, while `capitals` looks on. `arpa` writes
a model for other tools.
"""
