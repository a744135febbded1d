"""Punctuating confusion networks, after Cattoni, Bertoldi and Federico (2007).

`punctuator` runs the method from end to end. Its steps, in order:

    consensus    the best word of each column, in the `spelling` that a model reads
    model        what scores the gaps between those words: an `ngram` model or a `tagger`
    merge        each gap's distribution becomes a column of the network
    readable     the merged network's consensus, as text

`punctuated` puts the last two together, and `streaming` applies it all to continuous speech.
"""
