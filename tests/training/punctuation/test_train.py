import json

import pytest

from sayline.punctuation.punctuator import Punctuator
from sayline_schemas.errors import InputError
from sayline_training.punctuation.train_ngram import Settings, train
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
