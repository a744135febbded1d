"""Training the neural tagger. Start at `train`."""
