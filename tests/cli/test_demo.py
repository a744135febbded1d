import os

from sayline.replay.demo import Heard, Said, play
from tests.support import run


def test_the_demo_shows_every_answer_from_any_folder(tmp_path):
    result = run("sayline", "demo", cwd=tmp_path, env=os.environ | {"COLUMNS": "300"})
    assert (result.returncode, result.stderr) == (0, "")
    turns = play()
    answers = [turn.answer for turn in turns if isinstance(turn, Said)]
    heard = [turn for turn in turns if isinstance(turn, Heard)]
    answers += [answer for turn in heard for answer in turn.answers]
    assert [answer for answer in answers if answer.text not in result.stdout] == []
    assert any(answer.column for turn in heard for answer in turn.answers)  # as only a stream's can
