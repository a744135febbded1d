"""Punctuating confusion networks, after Cattoni, Bertoldi and Federico (2007).

Begin with `punctuator`, which has the method's four steps. The other modules are:

    consensus          step 1: the likeliest word of each column
    model              step 2: what a model must do, which is to score the gaps between words
    tagger             the default model, a neural network
    hidden_events      the paper's model, built on `ngrams`, which `arpa` can read from a file
    text               step 4: the readable text
    stream             continuous speech; `sentences` finds where to cut it, within `limits`
    windows            where a stream's sentences may end, found cheaply
    spelling, english  rules about written words and their marks
"""
