"""Learning what the check knows of a domain. `domain.py` has the steps in order."""
