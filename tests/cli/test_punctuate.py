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
        (["--from", "json"], '{"session": "a", "text": "secret", "more": true}', "give --stream"),
        (["--model", "english-ngram", "--hypotheses", "0"], "", "give 1 to 10,000"),
    ],
    ids=[
        "format",
        "model",
        "file",
        "not json",
        "no session",
        "long word",
        "cut text",
        "cut nbest",
        "stream",
        "hypotheses",
    ],
)
def test_bad_input_gets_one_line_that_quotes_nothing_said(arguments, stdin, complaint):
    result = run("sayline", "punctuate", *arguments, stdin=stdin)
    [line] = result.stderr.splitlines()
    assert result.returncode == 2
    assert complaint in line
    assert "secret" not in line


def streamed(*messages, **options):
    stdin = "".join(f"{json.dumps(message)}\n" for message in messages)
    return run("sayline", "punctuate", "--stream", "--from", "json", stdin=stdin, **options)


def test_lines_of_text_are_the_chunks_of_one_stream():
    result = run("sayline", "punctuate", "--stream", stdin="thank\n\nyou are there\nany comments")
    assert result.stdout == "Thank you.\nAre there any comments?\n"


def test_sessions_interleave_and_end_by_flush_or_with_the_input():
    result = streamed(
        {"session": "a", "seq": 0, "text": "thank", "more": True},
        {"session": "b", "seq": 0, "text": "good", "more": True},
        {"session": "b", "seq": 1, "text": "mourning", "partial": True},
        {"session": "b", "seq": 1, "text": "morning", "more": True},
        {"session": "a", "seq": 1, "text": "you", "more": True},
        {"session": "b", "flush": 1},
    )
    assert result.stdout == "Good morning.\nThank you.\n"


def test_bad_input_ends_the_open_streams_before_the_command():
    result = streamed(*[{"session": "a", "text": "thank you", "more": True}] * 2)
    assert (result.returncode, result.stdout) == (2, "Thank you.\n")
    assert "segment 2: seq: 0 follows 0" in result.stderr


def test_a_stream_setting_is_also_a_variable():
    chunk = {"session": "a", "text": "we want to thank the people", "more": True}
    result = streamed(chunk, env=os.environ | {"SAYLINE_MAX_WORDS": "3"})
    assert result.stdout == "We want to\nthank the people.\n"
