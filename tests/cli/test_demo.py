import os

from sayline.replay.demo import play
from tests.support import run


def test_the_demo_shows_every_answer_from_any_folder(tmp_path):
    result = run("sayline", "demo", cwd=tmp_path, env=os.environ | {"COLUMNS": "300"})
    assert (result.returncode, result.stderr) == (0, "")
    turns = play()
    assert {type(turn).__name__ for turn in turns} == {"Said", "Heard"}
    assert [turn for turn in turns if turn.answer.text not in result.stdout] == []
