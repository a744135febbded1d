"""The paper's model: marks are hidden tokens of an n-gram model. Start at `hidden_events`.

patterns    which n-grams the arcs of a gap need
ngrams      their scores, found through a `key_index`; `arpa` reads other tools' models
trellis     the posteriors over all paths, or over the `nbest` alone
capitals    the words that are always written with them
"""
