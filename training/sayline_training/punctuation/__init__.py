"""Training punctuation models from ordinary punctuated text: an `ngram` model or a `tagger`.

Both read their texts with `corpus`. `evaluate` scores either on a `transcript`.
"""
