"""The approval loop: `sayline wordings`, an edit, and `--templates`."""

import csv
import io

from sayline import Generator
from sayline.replay.recording import RecordingWriter
from sayline.worker.transport import Received, Record
from sayline_schemas.codec import pack
from tests.support import run

ACTS = [
    "goodbye()",
    "inform(name=Elm;food=thai)",
    "inform(food=indian;name='=Oak')",
    "inform(name='-1';stars=4)",
    "inform(name=Ash;kidsallowed=no)|request(area)",
]


def rows_of(table):
    return list(csv.DictReader(io.StringIO(table.removeprefix("\ufeff"))))


def texts(generator, act):
    return [utterance.text for utterance in generator.alternatives(act)]


def test_the_most_frequent_come_first_once_for_all_values_and_plain_ones_are_flagged():
    rows = rows_of(run("sayline", "wordings", *ACTS).stdout)
    heard = texts(Generator.load("restaurant"), ACTS[1])
    assert [(row["text"], row["turns"]) for row in rows if "food" in row["act"]] == [
        (text, "2") for text in heard
    ]
    assert rows[0]["text"] == heard[0]
    assert {row["act"] for row in rows if row["check"]} == {'inform(name="-1";stars=4)'}
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())


def test_the_file_given_back_says_the_same_and_an_edit_is_heard(tmp_path):
    file, before = tmp_path / "approved.csv", Generator.load("restaurant")
    run("sayline", "wordings", *ACTS, "--out", file, check=True)
    after = Generator.load("restaurant", templates=file)
    for act in ACTS:
        assert texts(after, act) == texts(before, act)
        assert after.generate(act).origins == ("owner",)
    edited = file.read_text("utf-8").replace(before.generate(ACTS[1]).text, "Elm cooks thai.")
    file.write_text(edited, "utf-8")
    after = Generator.load("restaurant", templates=file)
    assert after.generate("inform(name=Yew;food=greek)").text == "Yew cooks greek."


def test_a_recording_gives_the_turns_of_the_models_domain(tmp_path):
    writer = RecordingWriter(tmp_path / "calls.jsonl")
    for act, domain in [("hello()", None), ("hello()", "hotel"), ("bye()", "tv"), ("(", None)]:
        value = pack({"session": "s", "turn": 0, "act": act, "domain": domain})
        writer.write(Received(Record("dialogue.acts", b"s", value), 0, 0))
    writer.close()
    done = run("sayline", "wordings", "--model", "hotel", "--recording", tmp_path / "calls.jsonl")
    assert [(row["act"], row["turns"]) for row in rows_of(done.stdout)] == [("hello()", "2")]
    assert "other domains: tv" in done.stderr


def test_the_owners_file_is_never_written_over(tmp_path):
    (file := tmp_path / "own.csv").write_text("bye(),Ta-ra.")
    done = run("sayline", "wordings", "bye()", "--templates", file, "--out", file)
    assert (done.returncode, file.read_text()) == (2, "bye(),Ta-ra.")
