"""Reading a wording back into facts, as a listener would, and holding them against its act.

The reader is strict on purpose. Whatever could be heard in two ways is a doubt, and a wording with
a doubt is never served: the search has others, and a template stands behind them.

`faults.py` compares the act with what `reading.py` finds as it goes through the sentences and their
clauses. `lexicon.py` looks words up, `cues.py` says what each word does, `scope.py` what is in
force as a clause begins, and `listener.py` keeps what has been heard.
"""
