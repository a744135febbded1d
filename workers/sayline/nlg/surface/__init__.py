"""The text that is spoken.

`realise.py` makes it from a wording, whose `blanks.py` take the values. `templates.py` makes it
from the act alone, out of a clause for each of its `items.py`.
"""
