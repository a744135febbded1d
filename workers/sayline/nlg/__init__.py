"""From a dialogue act to a sentence. To follow the method, read in this order:

1. `generator.py` says a turn in the first of four ways that can say it.
2. `examples.py` is the first way: the owner's own rows, which `corpus.py` reads.
3. `model.py` is the second: `search.py` proposes, `rerank.py` ranks, and `check.py` accepts.
4. `compose.py` is the third: it splits a turn into parts, and puts the parts in order.
5. `plain.py` is the last: a sentence built from the names of the slots.
6. `realise.py` puts the values into a wording, and `speech.py` spells them for a synthesiser.

`meaning.py` has the terms that they share, and `domain.py` what training learned of a domain.
"""
