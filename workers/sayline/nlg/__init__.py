"""From a dialogue act to a sentence.

`wordings.py` has the method's steps in order: over-generate (`search`, `constraints`), rerank
(`rerank`), check (`check`, `reading`). `generator.py` fills in the values, or turns to `templates`.
"""
