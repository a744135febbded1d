import csv
import json
import os
import re

import pytest

from sayline import Generator
from tests.support import run

ACTS = ["inform(name='blue door';food=thai)", "inform(name='red gate';area=soho)"]


def corpus(path, form):
    """Each act with the shipped model's own best text, which must score 1."""
    generator = Generator.load("restaurant")
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows((act, getattr(generator.generate(act), form)) for act in ACTS)
    return path


@pytest.mark.parametrize(("form", "mode"), [("raw", "raw"), ("text", "natural")])
def test_a_file_is_scored_in_the_form_that_its_texts_have(tmp_path, form, mode):
    path = corpus(tmp_path / "mine.csv", form)
    scores = json.loads(run("sayline-train", "evaluate", "restaurant", path, "--json").stdout)
    assert scores["top5"]["bleu"] < scores["top1"]["bleu"] == 1
    assert scores["top1"]["values_missing"] == {"count": 0, "items": 4}
    assert scores["templates"] == 0
    assert f"|rows:2|protocol:rnnlg|mode:{mode}|" in scores["signature"]


def test_a_split_of_a_folder_is_scored_without_pytorch(tmp_path):
    corpus(tmp_path / "valid.csv", "raw")
    arguments = ["evaluate", "restaurant", tmp_path, "--split", "valid"]
    done = run("sayline-train", *arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert re.search(r"^BLEU +1\.0000 +0\.\d{4}$", done.stdout, re.MULTILINE)
    assert done.stdout.splitlines()[-1].startswith("model:restaurant@")
    assert not re.search(r"\| +torch$", done.stderr, re.MULTILINE)


def test_a_dropped_failure_is_shown_with_what_the_figures_cannot_see(tmp_path):
    (tmp_path / "mine.csv").write_text("notify_failure(),All done.")
    (tmp_path / "test.csv").write_text("notify_failure(),Sorry.")
    shown = run("sayline-train", "evaluate", "mine.csv", "test.csv", cwd=tmp_path).stdout
    assert re.search(r"^dropped failures +1 rows$", shown, re.MULTILINE)
    assert "test.csv, line 1: dropped failures: 'All done.'" in shown
    assert "They cannot show" in shown


def test_a_missing_split_is_named_in_one_line(tmp_path):
    done = run("sayline-train", "evaluate", "restaurant", tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "no test.json" in done.stderr
