import os
import runpy
import shutil
import subprocess

import pytest

from tests.support import BIN, ROOT, missing
from tests.test_docs import DOCS, blocks, section

EXAMPLE = runpy.run_path(ROOT / "examples" / "spoken_turn.py")


@pytest.mark.slow
def test_a_spoken_question_gets_a_spoken_answer_as_the_manual_shows(tmp_path, monkeypatch):
    if not shutil.which("flite"):
        missing("flite")
    monkeypatch.setenv("PATH", str(BIN), prepend=os.pathsep)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    text = section(DOCS / "voice-agents.md", "A whole spoken turn")
    [(_, script), (_, shown)] = blocks(text, "sh", "text")

    assert subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, text=True) == shown
    answer = " ".join(EXAMPLE["recognise"](tmp_path / "answer.wav"))
    assert "italian food the phone number is zero one" in answer


def test_the_policy_asks_when_it_hears_no_food():
    assert EXAMPLE["choose_act"]("Good evening.") == "?request(food)"
