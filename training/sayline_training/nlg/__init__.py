"""Training a generator. `train.py` has the steps in order."""
