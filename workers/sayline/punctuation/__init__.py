"""Punctuating confusion networks, after Cattoni, Bertoldi and Federico (2007).

`punctuator` runs the method from end to end, and `stream` applies it to continuous speech.

    consensus    the best word of each column, in the `spelling` that a model reads
    model        what scores the gaps between those words: a `tagger`, or `hidden_events`
    text         the result, written for people
    english      what the rules know of English: abbreviations, fillers and numbers
"""
