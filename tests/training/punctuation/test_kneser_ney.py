from collections import Counter
from functools import cache

import numpy as np
import pytest

from sayline.punctuation.ngrams import Ngrams
from sayline_training.punctuation.train_ngram import count_ngrams, discounts, encode, kneser_ney
from tests.punctuation.arpa_files import scores_of

ZIPF = [
    {2: ".", 3: ","}.get(rank, f"w{rank}") for rank in np.random.default_rng(0).zipf(1.4, 3_000)
]


def trained(tokens, order, max_ngrams=10**6):
    vocabulary, text = encode(tokens, max_words=150)
    levels = list(count_ngrams(text, len(vocabulary), order))
    return kneser_ney(vocabulary, levels, max_ngrams), text


def textbook(text, order, size):
    """Chen and Goodman's recursion, one n-gram at a time. Token 0 is <s>."""
    seen = Counter(
        tuple(text[end - n : end])
        for n in range(1, order + 1)
        for end in range(n, len(text) + 1)
        if text[end - 1] and all(text[end - n + 1 : end])
    )
    left_neighbours = Counter(ngram[1:] for ngram in seen)
    counts = {ngram: left_neighbours[ngram] or seen[ngram] for ngram in seen}
    off = {
        n: discounts(np.array([count for ngram, count in counts.items() if len(ngram) == n]))
        for n in range(1, order + 1)
    }

    @cache
    def probability(ngram):
        if not ngram:
            return 1 / (size - 1)
        rivals = [counts.get((*ngram[:-1], token), 0) for token in range(size)]
        kept = [count - off[len(ngram)][min(count, 3)] for count in rivals]
        if not sum(rivals):
            return probability(ngram[1:])
        freed = sum(rivals) - sum(kept)
        return (kept[ngram[-1]] + freed * probability(ngram[1:])) / sum(rivals)

    return probability


@pytest.mark.parametrize("order", [2, 3, 4, 5])
def test_probabilities_are_the_textbooks_for_seen_and_unseen_ngrams(order):
    ngrams, text = trained(ZIPF, order)
    probability = textbook(text.tolist(), order, len(ngrams.vocabulary))
    seen = np.lib.stride_tricks.sliding_window_view(text, order)[:300]
    queries = np.concatenate([seen, seen[:, ::-1]])
    queries = queries[queries[:, -1] != 0]
    expected = [probability(tuple(query)) for query in queries.tolist()]
    assert 10 ** scores_of(ngrams, queries) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([1] * 8 + [2] * 4 + [3] * 2 + [4, 90], [0, 0.5, 1.25, 2]),
        ([1, 1, 2], [0, 0.5, 1, 1.5]),
        ([1, 2, 3, 3, 3, 4], [0, 0.5, 1, 1.5]),
    ],
    ids=["estimated", "a count is missing", "an estimate is negative"],
)
def test_discounts_come_from_the_counts_of_counts_where_there_are_enough(counts, expected):
    assert discounts(np.array(counts)) == pytest.approx(expected)


@pytest.mark.parametrize("max_ngrams", [1, 200, 10**6])
@pytest.mark.parametrize("tokens", [ZIPF, ["yes", "."]], ids=["large", "tiny"])
@pytest.mark.parametrize("order", [2, 3, 5])
def test_every_context_has_a_distribution_however_hard_it_is_pruned(order, tokens, max_ngrams):
    ngrams, text = trained(tokens, order, max_ngrams)
    size = len(ngrams.vocabulary)
    assert len(ngrams.keys) - size <= max_ngrams
    for context in np.lib.stride_tricks.sliding_window_view(text[:60], order - 1):
        queries = np.array([[*context, token] for token in range(1, size)])
        assert np.sum(10 ** scores_of(ngrams, queries)) == pytest.approx(1)


def test_a_model_read_back_from_its_files_differs_only_by_rounding():
    ngrams, text = trained(ZIPF, 3)
    queries = np.lib.stride_tricks.sliding_window_view(text, 3)
    loaded = Ngrams.from_files(ngrams.to_files())
    assert loaded.vocabulary == ngrams.vocabulary
    assert scores_of(loaded, queries) == pytest.approx(
        scores_of(ngrams, queries), rel=1e-3, abs=1e-6
    )
