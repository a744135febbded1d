import json
import os

import pytest

from tests.support import run


def test_text_is_one_segment_a_line_and_a_blank_line_keeps_its_place():
    result = run("sayline", "punctuate", stdin="\ufeffthank you\r\n\r\nare there any comments")
    assert result.stdout == "Thank you.\n\nAre there any comments?\n"


def test_words_come_out_as_they_went_in_whatever_the_locale():
    latin = os.environ | {"PYTHONIOENCODING": "latin-1"}
    assert "東\x1b[1m京" in run("sayline", "punctuate", stdin="東\x1b[1m京", env=latin).stdout


def test_bad_bytes_are_placed_after_the_lines_before_them_are_answered(tmp_path):
    (path := tmp_path / "in").write_bytes(b"thank you\ncaf\xe9\n")
    result = run("sayline", "punctuate", path)
    assert (result.returncode, result.stdout) == (2, "Thank you.\n")
    assert result.stderr == f"sayline: {path}, line 2: not UTF-8 text; save it as UTF-8\n"


def test_a_message_keeps_its_identity_meta_and_columns(tmp_path):
    columns = [{"arcs": [["thanks", 0.7], ["", 0.1]], "start": 1.2, "end": 1.4}]
    identity = {"session": "call-17", "seq": 4, "meta": {"room": "é"}}
    (tmp_path / "in").write_text(f"\n{json.dumps({**identity, 'columns': columns})}\n")
    result = run("sayline", "punctuate", tmp_path / "in", "--from", "json", "--to", "json")
    answer = json.loads(result.stdout)
    assert answer.items() >= {**identity, "column": 0, "text": "Thanks."}.items()
    assert answer["columns"][:-1] == columns
    assert answer["columns"][-1]["punctuation"]


@pytest.mark.parametrize(
    ("arguments", "stdin", "complaint"),
    [
        (["--from", "morse"], "", "--from morse: no such format; give one of text, json"),
        (["--model", "klingon"], "", "klingon: no such model"),
        (["absent.txt"], "", "absent.txt: No such file"),
        (["--from", "json"], "secret", "standard input, line 1: not a whole JSON object"),
        (["--from", "json"], '\n{"text": "secret"}', "standard input, line 2: session"),
        ([], "secret" * 200, "standard input, segment 1: a word of over 1,000"),
        (["--from", "json"], r'{"session": "a", "text": "secret \ud83d"}', "surrogate pair"),
        (["--from", "json"], r'{"session": "a", "nbest": [{"text": "\ud83d"}]}', "surrogate pair"),
    ],
    ids=["format", "model", "file", "not json", "no session", "long word", "cut text", "cut nbest"],
)
def test_bad_input_gets_one_line_that_quotes_nothing_said(arguments, stdin, complaint):
    result = run("sayline", "punctuate", *arguments, stdin=stdin)
    [line] = result.stderr.splitlines()
    assert result.returncode == 2
    assert complaint in line
    assert "secret" not in line
