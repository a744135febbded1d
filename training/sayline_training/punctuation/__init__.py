"""Training punctuation models from ordinary punctuated text."""
