"""From a dialogue act to a sentence. To follow the method, read in this order:

1. `generator.py` says a turn, from its acts to its text.
2. `meaning.py` is a turn with its values set aside, which is all that the networks see.
3. `wordings.py` finds the best wordings of a meaning: over-generate, rerank, check.
4. `model.py` opens a model folder, and over-generates and reranks with what is in `candidates/`.
5. `check/` reads a wording back, and refuses one that does not say its act.
6. `surface/` puts the values into a wording or, where none passed, says the act by template.

All of them draw on `knowledge/`: what is known of the domain, and of English.
"""
