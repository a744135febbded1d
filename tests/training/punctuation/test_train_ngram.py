import json
from collections import Counter
from functools import cache

import numpy as np
import pytest

from sayline import Punctuator
from sayline.punctuation.model import Token
from sayline.punctuation.ngrams import Ngrams
from sayline_schemas.errors import InputError
from sayline_training.punctuation.train_ngram import (
    Settings,
    count_ngrams,
    discounts,
    encode,
    kneser_ney,
    tokenise,
    train,
)
from tests.punctuation.arpa_files import scores_of
from tests.support import run

SENTENCES = ["Hello, caller.", "How are you?", "Très bien, thanks."] * 10


def trained(folder, text, marks=",.?"):
    (folder / "text").write_bytes(text.encode())
    return train([folder / "text"], folder / "tiny", Settings(3, 100, 1_000, marks), [], credit="")


def test_one_sentence_a_line_teaches_full_stops_inside_a_segment(tmp_path):
    punctuator = Punctuator.load(trained(tmp_path, "\n".join(SENTENCES)).path)
    assert punctuator.punctuate("hello caller how are you").text == "Hello, caller. How are you?"


def test_the_model_depends_on_the_text_and_not_on_how_it_was_saved(tmp_path):
    windows = "\ufeff" + "\r\n\r\n".join(SENTENCES).replace("è", "e\N{COMBINING GRAVE ACCENT}")
    assert trained(tmp_path, windows).id == trained(tmp_path, " ".join(SENTENCES)).id


def test_one_word_is_enough_for_a_sound_model(tmp_path):
    assert Punctuator.load(trained(tmp_path, "Yes.").path).punctuate("oh yes").text == "Oh yes."


def test_the_command_records_its_data_and_scores_without_this_machines_paths(tmp_path):
    for name in ("train.txt", "dev.txt"):
        (tmp_path / name).write_text(" ".join(SENTENCES), encoding="utf-8")
    options = ["--out", tmp_path / "calls", "--held-out", tmp_path / "dev.txt", "--credit", "Us"]
    result = run("sayline-train", "punctuation", tmp_path / "train.txt", *options)
    assert result.stdout == f"{Punctuator.load(tmp_path / 'calls').id}\nf1 dev.txt: 100.0\n"
    manifest = json.loads((tmp_path / "calls/manifest.json").read_text())
    assert manifest["data"] == {"sources": ["train.txt"], "credit": "Us"}


@pytest.mark.parametrize("text", ["", "no marks at all"])
def test_text_without_marks_is_refused_and_nothing_is_written(text, tmp_path):
    (tmp_path / "text").write_text(text)
    result = run("sayline-train", "punctuation", tmp_path / "text", "--out", tmp_path / "model")
    assert (result.returncode, (tmp_path / "model").exists()) == (2, False)
    assert result.stderr.endswith("give punctuated text\n")


@pytest.mark.parametrize(
    ("marks", "text"),
    [
        (",.?", "Stop. Note, who goes?"),
        (",.?!:", "Stop! Note: who goes?"),
        (".", "Stop. Note who goes."),
    ],
)
def test_a_model_has_the_marks_that_it_is_given(marks, text, tmp_path):
    folder = trained(tmp_path, "Stop! Note: who goes? " * 20, marks)
    assert Punctuator.load(folder.path).punctuate("stop note who goes").text == text


@pytest.mark.parametrize("marks", ["", ",x"])
def test_a_mark_that_is_none_is_refused(marks, tmp_path):
    with pytest.raises(InputError, match="give some of"):
        trained(tmp_path, "Yes.", marks)


def test_capitals_are_those_of_the_texts_own_language(tmp_path):
    folder = trained(tmp_path, "Oggi vedo i gatti di Roma e la NATO. I gatti dormono oggi. " * 9)
    result = Punctuator.load(folder.path).punctuate("oggi vedo i gatti di roma e la nato")
    assert result.text == "Oggi vedo i gatti di Roma e la NATO."


@pytest.mark.parametrize(
    ("lines", "tokens"),
    [
        (['"Well, Mr. Li," she said.'], "well , mr li , she said ."),
        (["It's 3.5% in the U.S. -- isn't it?!"], "it's 3.5 in the u.s. , isn't it ?"),
        (["wait--no\N{EM DASH}yes...go"], "wait , no , yes . go"),
        ([". Already , split ."], "already , split ."),
        (["a wrapped", "", "line."], "a wrapped line ."),
    ],
)
def test_text_becomes_a_recognisers_words_with_at_most_one_mark_after_each(lines, tokens):
    assert list(tokenise(lines)) == tokens.split()


ZIPF = [
    {2: ".", 3: ","}.get(rank, f"w{rank}") for rank in np.random.default_rng(0).zipf(1.4, 3_000)
]


def estimated(tokens, order, max_ngrams=10**6):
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
    ngrams, text = estimated(ZIPF, order)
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
    ngrams, text = estimated(tokens, order, max_ngrams)
    size = len(ngrams.vocabulary)
    assert len(ngrams.keys) - size <= max_ngrams
    for context in np.lib.stride_tricks.sliding_window_view(text[:60], order - 1):
        queries = np.array([[*context, token] for token in range(1, size)])
        assert np.sum(10 ** scores_of(ngrams, queries)) == pytest.approx(1)


def test_a_model_read_back_from_its_files_differs_only_by_rounding():
    ngrams, text = estimated(ZIPF, 3)
    queries = np.lib.stride_tricks.sliding_window_view(text, 3)
    loaded = Ngrams.from_files(ngrams.to_files())
    assert loaded.vocabulary == ngrams.vocabulary
    assert scores_of(loaded, queries) == pytest.approx(
        scores_of(ngrams, queries), rel=1e-3, abs=1e-6
    )


def test_an_exported_model_scores_as_its_folder_does(tmp_path):
    (tmp_path / "text").write_text("Hello, caller! How are you? Très bien, thanks. " * 5, "utf-8")
    folder = train([tmp_path / "text"], tmp_path / "m", Settings(4, 6, 30, ",.?!"), [], "").path
    (tmp_path / "m.arpa").write_text(run("sayline-train", "arpa", folder).stdout, "utf-8")
    original, exported = Punctuator.load(folder).model, Punctuator.load(tmp_path / "m.arpa").model
    words = [list(map(Token, ["hello", "caller", "how", "very", "bien", "thanks"]))]
    assert exported.marks == original.marks == (",", ".", "?", "!")
    assert np.array_equal(exported.score(words)[0].marks, original.score(words)[0].marks)
