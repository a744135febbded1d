"""The shipped tagger."""

import shutil

import numpy as np
import pytest

from sayline import InputError, Punctuator
from sayline.onnx_graph import Graph
from sayline.punctuation.model import Case
from tests.support import ROOT

FOLDER = ROOT / "workers/sayline/models/english"
SPEECH = (
    "good morning everybody last week i met the people of chicago and what did they tell me they "
    "said that jobs schools and hospitals matter most so let's get to work thank you very much"
)
WORDS = SPEECH.split()


@pytest.fixture(scope="module")
def tagger():
    return Punctuator.load("english").model


def as_bytes(scores):
    return scores.marks.tobytes(), scores.cases.tobytes()


def test_a_batch_gives_the_bytes_that_its_members_give_alone(tagger):
    segments = [WORDS[start : start + length] for start in range(34) for length in (0, 1, 3)]
    segments.append(WORDS * 30)
    alone = [as_bytes(tagger.score([words])[0]) for words in segments]
    assert list(map(as_bytes, tagger.score(segments))) == alone


@pytest.mark.parametrize("lookahead", [0, 4, 40])
def test_a_gap_in_a_stream_depends_to_the_byte_on_its_window_alone(tagger, lookahead):
    words = WORDS * 2
    other = Punctuator.load("english").model  # or it would only recall the windows
    together = other.score_stream(words, range(len(words)), lookahead, opens=True, closes=True)
    for gap, row in enumerate(together.marks):
        start, end = gap + 1 - tagger.context, gap + 1 + lookahead
        place = gap - max(start, 0)
        window, edges = words[gap - place : end], (start < 0, end > len(words))
        alone = tagger.score_stream(window, range(place, place + 1), lookahead, *edges)
        assert alone.marks.tobytes() == row.tobytes()


@pytest.mark.parametrize(("room", "reads_again"), [(len(WORDS), 0), (10, len(WORDS) - 10)])
def test_a_window_is_read_again_only_once_it_is_forgotten(room, reads_again, monkeypatch):
    tagger, batches, run = Punctuator.load("english").model, [], Graph.__call__

    def counted(graph, **inputs):
        batches.append(inputs["words"].shape[1])
        return run(graph, **inputs)

    monkeypatch.setattr("sayline.punctuation.tagger._REMEMBERED", room)
    first = tagger.score_stream(WORDS, range(len(WORDS)), 4, True, True)
    monkeypatch.setattr(Graph, "__call__", counted)
    again = tagger.score_stream(WORDS, range(len(WORDS)), 4, True, True)
    assert (as_bytes(again), sum(batches)) == (as_bytes(first), reads_again)


def test_only_the_end_of_speech_is_evidence_that_a_sentence_ends(tagger):
    words = ["we", "need", "more", "jobs"]
    cut, ended = (tagger.score_stream(words, range(3, 4), 4, True, end) for end in (False, True))
    assert cut.marks[0, 2] < 0.5 < 0.9 < ended.marks[0, 2]


def test_a_long_text_shows_no_seam_between_its_blocks(tagger):
    marks = tagger.score([WORDS * 30])[0].marks.reshape(30, len(WORDS), -1)
    assert np.ptp(marks[2:-2], axis=0).max() < 0.1
    assert marks.sum(axis=2) == pytest.approx(1, abs=1e-12)


def test_letter_case_follows_the_context(tagger):
    verb, month = tagger.score([["you", "may", "go"], ["we", "met", "in", "may"]])
    assert (verb.cases[1], month.cases[3]) == (Case.AS_GIVEN, Case.CAPITALISED)


@pytest.mark.parametrize("setting", ['"marks": ",."', '"marks": ",.?!"', '"other": 1'])
def test_a_manifest_whose_marks_do_not_fit_the_network_is_refused(setting, tmp_path):
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)
    manifest = tmp_path / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"marks": ",.?"', setting))
    with pytest.raises(InputError, match="the manifest's marks are not the network's"):
        Punctuator.load(tmp_path)


def test_it_is_small_and_never_saw_the_benchmarks_talks():
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) < 6e6
    assert "ted/" not in (FOLDER / "manifest.json").read_text()
