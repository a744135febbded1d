"""Training punctuation models from punctuated text: `train_ngram` or `train_tagger`.

Both are scored by `evaluate`, on a `transcript`. A tagger follows a `recipe`: make `examples`,
then `fit` the `network` to them. An n-gram model is `counting`, then `kneser_ney`.
"""
