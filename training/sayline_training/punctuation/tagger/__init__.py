"""Training the neural tagger. Start at `train`.

It follows a `recipe`: make `examples`, `fit` the `network` to them, `calibrate` it and `export` it.
"""
