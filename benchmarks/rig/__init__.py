"""The parts of speed.py and sizing.py: a broker, the loops under test, and what is measured."""
