"""The shipped tagger."""

import shutil

import numpy as np
import pytest

from sayline import InputError, Punctuator
from sayline.punctuation.model import Case, Token
from tests.support import ROOT

FOLDER = ROOT / "workers/sayline/models/english"
SPEECH = (
    "good morning everybody last week i met the people of chicago and what did they tell me they "
    "said that jobs schools and hospitals matter most so let's get to work thank you very much"
)


def tokens(text):
    return list(map(Token, text.split()))


WORDS = tokens(SPEECH)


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


@pytest.mark.parametrize(("lookahead", "gaps"), [(1, 1), (4, 4), (40, 4)])
def test_a_batch_of_windows_gives_the_bytes_that_each_gives_alone(tagger, lookahead, gaps):
    words = [word._replace(pause=index % 7 / 10) for index, word in enumerate(WORDS * 3)]
    windows = [words[max(0, end - tagger.window.context) : end + lookahead] for end in range(1, 60)]
    alone = [tagger.score_windows([window], lookahead, gaps).tobytes() for window in windows]
    assert [each.tobytes() for each in tagger.score_windows(windows, lookahead, gaps)] == alone


def test_a_stretch_with_both_edges_is_a_whole_text(tagger):
    stretch = tagger.score_stretch(WORDS, 3, opens=True, closes=True)
    assert stretch.marks == pytest.approx(tagger.score([WORDS])[0].marks[3:], abs=1e-5)


def test_only_the_end_of_speech_is_evidence_that_a_sentence_ends(tagger):
    words = tokens("we need more jobs")
    cut, ended = (tagger.score_stretch(words, 3, True, closes) for closes in (False, True))
    assert cut.marks[0, 2] < 0.5 < 0.9 < ended.marks[0, 2]


@pytest.mark.parametrize(
    ("without", "with_cue"),
    [({"pause": 0}, {"pause": 1.5}), ({"ends_turn": False}, {"ends_turn": True})],
)
def test_a_pause_and_a_new_speaker_are_evidence_too(tagger, without, with_cue):
    def full_stop(cue):
        words = [
            *tokens("we will ship"),
            Token("it", **cue),
            *tokens("next week we have the staff"),
        ]
        return tagger.score([words])[0].marks[3, 2]

    assert full_stop(with_cue) > 3 * full_stop(without)


def test_a_long_text_shows_no_seam_between_its_blocks(tagger):
    marks = tagger.score([WORDS * 30])[0].marks.reshape(30, len(WORDS), -1)
    assert np.ptp(marks[2:-2], axis=0).max() < 0.1
    assert marks.sum(axis=2) == pytest.approx(1, abs=1e-12)


def test_letter_case_follows_the_context(tagger):
    verb, month = tagger.score([tokens("you may go"), tokens("we met in may")])
    assert (verb.cases[1], month.cases[3]) == (Case.AS_GIVEN, Case.CAPITALISED)


@pytest.mark.parametrize("setting", ['"marks": ",."', '"marks": ",.?!"', '"other": 1'])
def test_a_manifest_whose_marks_do_not_fit_the_network_is_refused(setting, tmp_path):
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)
    manifest = tmp_path / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"marks": ",.?"', setting))
    with pytest.raises(InputError, match="the manifest's marks are not the network's"):
        Punctuator.load(tmp_path)


def test_it_is_small_and_never_saw_the_benchmarks_talks():
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) <= 8e6
    assert "ted/" not in (FOLDER / "manifest.json").read_text()
