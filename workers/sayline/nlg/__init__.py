"""Generation: from a dialogue act to a sentence.

Start with `generator.py`, which has the whole method. Its steps are in these modules:

- `examples.py` matches rows of acts and texts, which `corpus.py` and `tables.py` read.
- `model.py` runs the trained model: `search.py` proposes candidates, `networks.py` scores them,
  and `check.py` accepts those that the list in `phrases.py` supports.
- `compose.py` splits a turn into parts, and puts the parts in order.
- `plain.py` builds a sentence from the names of the slots.
- `realise.py` fills in the values, and `speech.py` spells them for a synthesiser.

`meaning.py` has the terms that they share, `domain.py` what training learned of a domain, and
`english.py` the grammar. `wordings.py` lists what a generator could say, for its owner to edit.
"""
