"""Reading a wording back into facts, as a listener would.

The reader is strict on purpose. Whatever could be heard in two ways is a doubt, and a wording with
a doubt is never served: the search has others, and a template stands behind them.

`wording.py` goes through the sentences and their clauses. `scope.py` says what is in force as a
clause begins, `cues.py` what each word does, and `listener.py` keeps what has been heard.
"""

from sayline.nlg.reading.listener import Mention, Reading
from sayline.nlg.reading.wording import read

__all__ = ["Mention", "Reading", "read"]
