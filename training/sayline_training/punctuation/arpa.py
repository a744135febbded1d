"""Writing a language model in the ARPA format."""

from collections.abc import Iterator

import numpy as np

from sayline.punctuation.ngrams import Ngrams

_LOG_ZERO = -99  # how the format writes a probability of 0


def arpa_lines(ngrams: Ngrams) -> Iterator[str]:
    """The lines of the file, without their ends. Every score keeps all its digits."""
    contexts, tokens = np.divmod(ngrams.keys, len(ngrams.vocabulary))
    texts = [""]  # a key counts its context from 1, leaving 0 for the empty one
    sections: list[list[str]] = [[] for _ in range(ngrams.order)]
    scores = ngrams.log_probabilities.clip(_LOG_ZERO).tolist()
    for context, token, score, backoff in zip(
        contexts.tolist(), tokens.tolist(), scores, ngrams.backoffs.tolist(), strict=True
    ):
        text = f"{texts[context]} {ngrams.vocabulary[token]}".lstrip()
        texts.append(text)
        sections[text.count(" ")].append(f"{score}\t{text}" + (f"\t{backoff}" if backoff else ""))

    yield "\\data\\"
    yield from (f"ngram {order}={len(lines)}" for order, lines in enumerate(sections, 1))
    for order, lines in enumerate(sections, 1):
        yield from ("", f"\\{order}-grams:", *lines)
    yield from ("", "\\end\\")
