"""From a dialogue act to a sentence. `generator.py` has the steps in order."""
