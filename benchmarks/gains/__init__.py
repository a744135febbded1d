"""The parts of `translation_gains.py`."""
