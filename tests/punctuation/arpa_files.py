"""Small random ARPA models, and the slow and obvious way to use them."""

import random
from itertools import product

from sayline.punctuation.ngrams import levels_of

EVENTS = ("", ",", ".", "?")


def random_model(order, unknown=True):
    """{n-gram: (log probability, back-off weight)}. Many n-grams lack their context."""
    rng = random.Random(order)
    tokens = ["a", "b", ",", ".", "?", "</s>", *(["<unk>"] if unknown else [])]
    ngrams = [
        (first, *rest)
        for length in range(order)
        for first in ["<s>", *tokens]
        for rest in product(tokens, repeat=length)
        if not rest or rng.random() < 0.5
    ]
    return {ngram: (rng.uniform(-3, 0), rng.uniform(-1, 0)) for ngram in ngrams}


def arpa_text(model):
    orders = sorted({len(ngram) for ngram in model})
    lines = ["\\data\\", *(f"ngram {n}={sum(len(ngram) == n for ngram in model)}" for n in orders)]
    for order in orders:
        lines += ["", f"\\{order}-grams:"]
        lines += [f"{p}\t{' '.join(g)}\t{b}" for g, (p, b) in model.items() if len(g) == order]
    return "\n".join([*lines, "", "\\end\\", ""])


def scores_of(ngrams, queries):
    """What `Ngrams` gives each row of token ids."""
    return ngrams.score(queries.T, levels_of([tuple(range(ngrams.order))]))[0]


def log_probability(model, ngram):
    if ngram in model:
        return model[ngram][0]
    if len(ngram) == 1:
        return float("-inf")
    return model.get(ngram[:-1], (0, 0))[1] + log_probability(model, ngram[1:])


def every_path(model, order, words):
    """{the event after each word: the joint probability}."""
    known = [word if (word,) in model else "<unk>" for word in words]
    paths = {}
    for events in product(EVENTS, repeat=len(words)):
        spoken = (token for pair in zip(known, events, strict=True) for token in pair if token)
        tokens = ("<s>", *spoken, "</s>")
        ngrams = (tokens[max(0, end - order) : end] for end in range(2, len(tokens) + 1))
        paths[events] = 10 ** sum(max(-100, log_probability(model, ngram)) for ngram in ngrams)
    return paths
