"""What is known before a turn comes.

Of a domain, from training: `domain.py` with its `phrasebook.py`, `vocabulary.py`, and from these
the turns that the networks may try (`coverage.py`). Of English: `english.py` and `clauses.py`.
"""
