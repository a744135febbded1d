import csv
import json
import os
import re

import pytest

from sayline import Generator, InputError
from sayline_schemas.manifest import TrainingData
from sayline_training.nlg.recipe import RECIPES
from sayline_training.nlg.study import study
from sayline_training.nlg.train import train
from tests.support import run
from tests.training.nlg import cafes


def test_a_csv_file_becomes_a_model_that_says_new_things(tmp_path):
    with (tmp_path / "cafes.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [("act", "text"), *cafes.pairs(), ("shut(day=Monday)", "Sorry.")]
        )
    arguments = ["cafes.csv", "--out", "cafes", "--report", "left-out.txt"]
    done = run("sayline-train", "nlg", *arguments, cwd=tmp_path)
    assert done.stdout.startswith("cafes@")
    assert "Left out 2 of 248 rows" in done.stderr
    assert "Warning: the model cannot say shut()" in done.stderr
    assert "cafes.csv, line 248: " in (tmp_path / "left-out.txt").read_text()
    assert re.search(r"^hasterrace +\d+ +\d+  yes$", done.stderr, re.MULTILINE)

    generator = Generator.load(tmp_path / "cafes")
    for said in generator.alternatives("inform(name=Zed;street=Elm Way;has_terrace=no;rating=1)"):
        assert said.source == "model"
        assert all(part in said.text for part in ("Zed ", "is on Elm Way", "is poorly rated"))
        assert "not have a" in said.text or "has no" in said.text
    assert generator.generate("none_found(street=Elm)").text == "Sorry, there are no cafés on Elm."
    assert generator.generate("ask(street)").text == "Which street are you on?"


def test_a_small_corpus_becomes_a_model_without_pytorch(tmp_path):
    (tmp_path / "few.csv").write_text("request(day),Which day?")
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = run("sayline-train", "nlg", "few.csv", "--out", "few", cwd=tmp_path, env=environment)
    assert done.stdout.startswith("few@")
    assert not re.search(r"\| +torch$", done.stderr, re.MULTILINE)


def test_a_file_that_would_be_written_over_is_named_before_the_training(tmp_path):
    with (tmp_path / "cafes.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("act", "text"), *cafes.pairs()])
    (tmp_path / "phrases.tsv").write_text("mine")
    done = run("sayline-train", "nlg", "cafes.csv", "--out", ".", cwd=tmp_path)
    assert done.stderr == "sayline-train: phrases.tsv: it would be lost; choose another folder\n"


def test_the_2015_recipe_trains_from_word_vectors(tmp_path):
    (tmp_path / "glove.txt").write_text("terrace 0.1 0.2 0.3 0.4 0.5 0.6\nzebra 1 1 1 1 1 1\n")
    studied = study(cafes.corpus())
    train(studied, tmp_path / "m", RECIPES["2015"], TrainingData(), tmp_path / "glove.txt")
    settings = json.loads((tmp_path / "m/manifest.json").read_text())["settings"]
    assert (settings["embedding"], settings["decoding"]["search"]) == (6, "sample")
    assert (
        Generator.load(tmp_path / "m").generate("inform(name=Zed;street=Elm)").text
        == "Zed is on Elm."
    )


@pytest.mark.parametrize(
    ("content", "cause"), [("is 1 2\non 1 x\n", "line 2: not a word"), ("zebra 1\n", "no vector")]
)
def test_bad_word_vectors_are_refused(tmp_path, content, cause):
    (tmp_path / "v.txt").write_text(content)
    with pytest.raises(InputError, match=cause):
        train(study(cafes.corpus()), tmp_path, RECIPES["2015"], TrainingData(), tmp_path / "v.txt")
