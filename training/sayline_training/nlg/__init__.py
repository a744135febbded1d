"""Training and scoring a generator.

`corpus` reads the rows, and `study` learns all that needs no network. `train` then has `fit` train
the `networks`, and writes the model folder. `evaluate` scores a model on a test file.
"""
