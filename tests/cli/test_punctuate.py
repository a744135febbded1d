import json
import os
import pty
import subprocess

import pytest

from tests.support import BIN, run


def test_text_is_one_segment_a_line_and_a_blank_line_stays_blank():
    result = run("sayline", "punctuate", stdin="\ufeffthank you\r\n\r\nare there any comments")
    assert result.stdout == "Thank you.\n\nAre there any comments?\n"


def test_words_come_out_as_they_went_in_whatever_the_locale():
    latin = os.environ | {"PYTHONIOENCODING": "latin-1"}
    assert "東\x1b[1m京" in run("sayline", "punctuate", stdin="東\x1b[1m京", env=latin).stdout


def test_bad_bytes_are_reported_after_the_lines_before_them_are_answered(tmp_path):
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


def whisper(*texts, flags=(), **fields):
    stdin = json.dumps({"segments": [{"text": text} for text in texts], **fields})
    return run("sayline", "punctuate", "--from", "whisper", *flags, stdin=stdin)


def test_a_recognisers_segments_are_one_speech():
    assert whisper("we are not going to", "raise prices this year").stdout == (
        "We are not going to\nraise prices this year.\n"
    )


def test_a_recognisers_marks_stay_unless_they_are_to_be_replaced():
    said = "Thank. You very much."
    assert whisper(said).stdout == f"{said}\n"
    assert whisper(said, flags=["--repunctuate"]).stdout == "Thank you very much.\n"


@pytest.mark.parametrize("flags", [[], ["--stream"], ["--stream", "--repunctuate"]])
def test_speech_in_another_language_is_left_as_it_came_with_one_warning(flags):
    result = whisper("wo ist der", "bahnhof", flags=flags, language="german")
    assert result.stdout.split() == ["wo", "ist", "der", "bahnhof"]
    assert result.stderr.count("the speech is in 'german'") == 1


def test_a_live_pipe_gets_its_last_cue_while_it_is_still_open():
    segment = {"text": "and then we went to the", "start": 1, "end": 3}
    command = ["punctuate", "--from=whisper", "--to=srt", "--stream", "--flush-after=0.2"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["timeout", "100", BIN / "sayline", *command], **pipes) as process:
        print(json.dumps(segment), file=process.stdin, flush=True)
        cue = [process.stdout.readline().strip(".\n") for _ in range(3)]
        assert process.poll() is None
        process.communicate()
    assert cue == ["1", "00:00:01,000 --> 00:00:03,000", "And then we went to the"]
    assert process.returncode == 0


@pytest.mark.parametrize("target", ["text", "json", "srt"])
def test_control_characters_do_not_reach_a_terminal(target):
    segment = json.dumps({"text": "a\x1b[2Jb\x9b2Jc", "start": 0, "end": 1})
    screen, terminal = pty.openpty()
    command = [BIN / "sayline", "punctuate", "--from=whisper", "--to", target]
    subprocess.run(command, input=segment.encode(), stdout=terminal, check=True)
    shown = os.read(screen, 10_000).decode()
    os.close(screen), os.close(terminal)
    assert "\\u001b[2jb\\u009b2jc" in shown.lower()
    assert not {"\x1b", "\x9b"} & set(shown)


def test_control_characters_in_an_error_are_spelled_out():
    assert "sayline: a\\u001bc: No such file" in run("sayline", "punctuate", "a\x1bc").stderr
