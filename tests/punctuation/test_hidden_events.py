import gzip
from itertools import pairwise

import numpy as np
import pytest

from sayline import Punctuator
from sayline.punctuation.arpa import read_arpa
from sayline.punctuation.hidden_events import HiddenEventModel, best_paths
from sayline.punctuation.model import Token
from sayline.punctuation.spelling import KNOWN_MARKS, MARKS
from tests.punctuation.arpa_files import EVENTS, arpa_text, every_path, random_model

ORDERS = [2, 3, 4, 5]


def loaded(ngrams, folder):
    (folder / "model.arpa").write_text(arpa_text(ngrams))
    return HiddenEventModel(read_arpa(folder / "model.arpa"))


def posteriors(model, segments):
    return [scores.marks for scores in model.score([list(map(Token, it)) for it in segments])]


def srilm_output(data, name):
    with gzip.open(data / "hidden-ngram" / name, "rt") as file:
        return [line.split() for line in file]


@pytest.fixture(scope="module")
def srilm_model(data):
    return HiddenEventModel(read_arpa(data / "hidden-ngram/model.arpa.gz"))


@pytest.fixture(scope="module")
def segments(data):
    return [line.split() for line in (data / "hidden-ngram/segments.txt").read_text().splitlines()]


def test_posteriors_are_within_1e_4_of_srilms(data, srilm_model, segments):
    rows = [row for row in srilm_output(data, "gaps.posteriors.gz") if len(row) > 3]
    assert {tuple(row[1::2]) for row in rows} == {("*noevent*", *srilm_model.marks)}
    expected = np.array([row[2::2] for row in rows], float)
    assert len(expected) == 5_913
    assert np.abs(np.concatenate(posteriors(srilm_model, segments)) - expected).max() < 1e-4


def likeliest_paths(model, words, count):
    """The likeliest ways to fill the gaps, best first, with log10 P(way | the first word)."""
    paths, scores = best_paths(model._arcs([model._encode(words)])[..., 0], count)
    marks = np.array(["", *model.marks])[paths].tolist()
    return dict(zip(map(tuple, marks), (scores / np.log(10)).tolist(), strict=True))


def marks_after_words(tokens):
    pairs = pairwise(tokens[1:])
    return tuple(after if after in EVENTS else "" for token, after in pairs if token not in EVENTS)


def test_all_200_viterbi_paths_are_srilms(data, srilm_model, segments):
    expected = [marks_after_words(tokens) for tokens in srilm_output(data, "gaps.viterbi.gz")]
    assert len(expected) == 200
    assert [
        path for words in segments for path in likeliest_paths(srilm_model, words, 1)
    ] == expected


def test_the_ten_best_paths_are_srilms_up_to_ties(data, srilm_model, segments):
    rows = srilm_output(data, "gaps.10best.gz")
    assert len(rows) == 10 * len(segments)
    for place, words in enumerate(segments):
        listed = [row for row in rows[10 * place : 10 * place + 10] if row[1] != "-inf"]
        expected = {
            marks_after_words(row[2:]): float(row[1]) - float(listed[0][1]) for row in listed
        }
        found = likeliest_paths(srilm_model, words, 20)  # a tie can straddle rank 10
        scores = {path: score - max(found.values()) for path, score in found.items()}
        assert [*scores.values()][:10] == pytest.approx([*expected.values()], abs=1e-3)
        assert {path: scores[path] for path in expected} == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("unknown", [True, False], ids=["open", "closed"])
@pytest.mark.parametrize("order", ORDERS)
def test_results_are_those_of_listing_every_path(order, unknown, tmp_path):
    ngrams = random_model(order, unknown)
    model = loaded(ngrams, tmp_path)
    for words in (["a"], ["x", "b"], ["a", "b", "x", "a", "a"]):
        paths = every_path(ngrams, order, words)
        expected = np.zeros((len(words), len(EVENTS)))
        for events, probability in paths.items():
            expected[range(len(words)), [EVENTS.index(event) for event in events]] += probability
        assert posteriors(model, [words])[0] == pytest.approx(expected / sum(paths.values()))
        best = [paths[path] for path in likeliest_paths(model, words, 50)]
        assert np.log(best) == pytest.approx(np.log(sorted(paths.values())[::-1][:50]))


@pytest.mark.parametrize("count", [1, 7, 1_000])
def test_hypotheses_count_the_marks_in_that_many_best_paths(count, tmp_path):
    ngrams, words = random_model(3), ["a", "b", "x", "b", "a"]
    paths, expected = every_path(ngrams, 3, words), np.zeros((len(words), len(EVENTS)))
    for events in sorted(paths, key=paths.get, reverse=True)[:count]:
        expected[range(len(words)), [EVENTS.index(event) for event in events]] += paths[events]
    [found] = posteriors(loaded(ngrams, tmp_path).with_hypotheses(count), [words])
    assert found == pytest.approx(expected / expected[0].sum(), abs=1e-9)


def test_a_stretch_that_holds_all_the_speech_scores_as_the_whole_text(tmp_path):
    model, words = loaded(random_model(3), tmp_path), ["a", "b", "x", "a"]
    scores = model.score_stretch(list(map(Token, words)), 0, opens=True, closes=True)
    assert np.array_equal(scores.marks, posteriors(model, [words])[0])


@pytest.mark.parametrize(
    ("order", "marks"), [*((order, MARKS) for order in ORDERS), (2, KNOWN_MARKS), (3, KNOWN_MARKS)]
)
def test_no_bit_of_a_result_depends_on_the_batch(order, marks, tmp_path):
    """NumPy adds eight or more neighbours in another order, hence the models with many marks."""
    unigrams = {(mark,): (-1 - place / 7, 0) for place, mark in enumerate(marks)}
    model = loaded(unigrams | random_model(order), tmp_path)
    rng = np.random.default_rng(0)
    batch = [list(rng.choice(["a", "b", "x"], rng.choice([0, 1, 2, 7, 40]))) for _ in range(150)]
    alone = [posteriors(model, [words])[0].tobytes() for words in batch]
    assert [result.tobytes() for result in posteriors(model, batch)] == alone


@pytest.mark.parametrize("order", ORDERS)
def test_no_bit_depends_on_how_often_a_neighbour_makes_the_batch_rescale(order, tmp_path):
    model, rng = loaded(random_model(order, unknown=False), tmp_path), np.random.default_rng(0)
    batch = [list(rng.choice(words, 300)) for words in (["a"], ["a", "b"], ["a", "b", "x"])]
    alone = [posteriors(model, [words])[0].tobytes() for words in batch]
    assert [result.tobytes() for result in posteriors(model, batch)] == alone


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("score", [0, -7, -30, -99])
def test_a_long_text_neither_overflows_nor_underflows(order, score, tmp_path):
    ngrams = {(token,): (score, 0) for token in ("a", *MARKS, "</s>")}
    ngrams |= {("a",) * length: (score, 0) for length in range(2, order + 1)}
    odds = np.array([1, *[10.0**score] * len(MARKS)])
    [found] = posteriors(loaded(ngrams, tmp_path), [["a"] * 1_000])
    assert found == pytest.approx(np.tile(odds / odds.sum(), (1_000, 1)), rel=1e-9, abs=0)


def test_thousands_of_words_with_no_probability_do_not_underflow(tmp_path):
    model = loaded(random_model(3, unknown=False), tmp_path)
    assert posteriors(model, [["x"] * 3_000])[0].sum(axis=1) == pytest.approx(np.ones(3_000))


def test_a_word_spelled_like_a_mark_or_a_boundary_is_unknown(tmp_path):
    model = loaded(random_model(3), tmp_path)
    odd, unknown = posteriors(model, [["a", "</s>", ",", "b"], ["a", "x", "x", "b"]])
    assert np.array_equal(odd, unknown)


def test_a_model_in_capitals_reads_words_in_lower_case(tmp_path):
    ngrams = random_model(2)
    capitals = {tuple("A" if t == "a" else t for t in ngram): s for ngram, s in ngrams.items()}
    [expected] = posteriors(loaded(ngrams, tmp_path), [["a", "b"]])
    assert np.array_equal(posteriors(loaded(capitals, tmp_path), [["a", "b"]])[0], expected)


@pytest.mark.parametrize("word", ["mr.", "u.s.", "'cause", "girls'", "$5", "c++"])
def test_a_word_that_the_model_has_with_its_signs_is_looked_up_as_written(word, tmp_path):
    ngrams = {tuple(word if t == "a" else t for t in g): s for g, s in random_model(3).items()}
    [expected] = posteriors(loaded(ngrams, tmp_path), [["b", word, "b"]])
    result = Punctuator.load(tmp_path / "model.arpa", min_probability=0).punctuate(f"b {word} b")
    before, _, last = (dict(column.arcs) for column in result.columns if column.punctuation)
    for gap, row in [(before, expected[0]), (last, expected[2])]:
        assert [gap[event] for event in EVENTS] == pytest.approx(row)


def test_the_marks_are_those_that_the_model_has(tmp_path):
    model = loaded({g: s for g, s in random_model(3).items() if "," not in g}, tmp_path)
    assert model.marks == (".", "?")
    assert posteriors(model, [["a", "b"]])[0].shape == (2, 3)
