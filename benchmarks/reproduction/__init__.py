"""The parts of `paper.py`: what is tried, how it is run, and how it is shown."""
