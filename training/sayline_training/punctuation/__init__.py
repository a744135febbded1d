"""Training and scoring punctuation models.

`train_ngram` trains a hidden-event n-gram model. `train_tagger` fits the `network` to `examples`,
with the settings of a `recipe`. `evaluate` scores either kind on a `transcript`.
"""
