import json
from itertools import count, islice

import pytest

from sayline.replay import run as pace
from sayline.replay.demo import RECORDING
from sayline.replay.importing import imported
from sayline.replay.recording import read_recording
from sayline.replay.run import multiplied, renamed, replay
from sayline.worker.transport import Received, Record
from sayline_schemas.codec import unpack
from tests.replay.entries import act, answered, heard, saved
from tests.replays import default_handlers
from tests.support import run


def texts(entries, session):
    answers = (unpack(each.record.value) for each in entries if "." in each.record.topic)
    return [each["text"] for each in answers if each["session"] == session and "model" in each]


def test_the_size_of_the_steps_changes_nothing():
    results = (replay(read_recording(RECORDING), default_handlers(), size) for size in (1, 4, 100))
    one, *others = ([entry.record for entry in result] for result in results)
    assert others == [one, one]


def test_a_replay_reads_only_as_far_as_it_has_answered():
    endless = (act(turn) for turn in count())
    assert len(list(islice(replay(endless, default_handlers()), 500))) == 500


def test_copies_are_worded_alike_under_their_own_ids():
    requests = [act(turn, "inform(name=Zuni;food=thai)") for turn in range(8)]
    result = answered(multiplied([*requests, heard(0, "so", more=True), heard(1, "yes")], 3))
    assert len(set(texts(result, "call"))) > 2
    assert texts(result, "call") == texts(result, "call~2") == texts(result, "call~3")


@pytest.mark.parametrize("rest", ['"turn": 1e999', f'"turn": {2**70}', '"act": "\\ud800"'])
def test_even_a_bad_message_is_renamed(rest):
    record = Record("dialogue.acts", b"\xff", b'{"session": "live", %s}' % rest.encode())
    new = renamed(Received(record, 0, 0), "x/{}".format).record
    assert (new.key, unpack(new.value)["session"]) == (b"x/\xff", "x/live")


def test_the_pace_is_one_schedule_with_long_silences_cut(monkeypatch):
    class Clock:
        now = 0

        def monotonic(self):
            return self.now

        def sleep(self, seconds):
            self.now += seconds

    monkeypatch.setattr(pace, "time", clock := Clock())
    sent = []
    for _ in pace.paced([act(0, time=time) for time in (100, 102, 101, 110, 9_000)], speed=2):
        sent.append(clock.now)
        clock.now += 1.5
    assert sent == [0, 1.5, 3, 5, 35]


def test_dstc2_calls_come_with_their_acts_networks_and_times(data):
    [log] = (data / "dstc2/raw").rglob("log.json")
    turns = json.loads(log.read_bytes())["turns"]
    entries = imported([log], "dstc2")
    assert [each.record.topic for each in entries] == ["dialogue.acts", "asr.networks"] * len(turns)
    length = turns[-1]["input"]["end-time"] - turns[0]["output"]["start-time"]
    assert entries[-1].time - entries[0].time == pytest.approx(length, abs=0.001)


def test_the_pieces_of_a_speech_join_into_one_stream(tmp_path):
    pieces = [tmp_path / "a.ctm", tmp_path / "b.ctm"]
    for piece, word in zip(pieces, ["good", "morning"], strict=True):
        piece.write_text(f"{piece.stem} 1 1.5 0.5 {word}\n")
    entries = imported(pieces, "ctm", stream=True, session="talk")
    assert [each.time for each in entries] == [2, 4, 4]
    assert texts(answered(entries), "talk") == ["Good morning."]


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return saved(answered(read_recording(RECORDING)), tmp_path_factory.mktemp("in") / "a.jsonl.gz")


def test_check_passes_on_the_same_models_and_ignores_a_cluster_in_the_environment(recording):
    environment = {"SAYLINE_BOOTSTRAP_SERVERS": "127.0.0.1:1"}
    result = run("sayline", "replay", recording, "--check", "--copies", 2, env=environment)
    assert (result.returncode, result.stdout.splitlines()[-1]) == (0, "No difference.")


def test_another_model_fails_the_diff_unless_its_changes_are_allowed(recording, tmp_path):
    other = tmp_path / "b.jsonl"
    run("sayline", "replay", recording, "--nlg-model", "hotel", "--out", other, check=True)
    result = run("sayline", "diff", recording, other)
    assert (result.returncode, "restaurant-call, turn 2: wording" in result.stdout) == (1, True)
    assert run("sayline", "diff", recording, other, "--session", "speech").returncode == 0
    assert run("sayline", "diff", recording, other, "--max-changed", 0.5).returncode == 0


def test_recordings_without_answers_do_not_pass_for_the_same(tmp_path):
    a, b = (saved([heard(0, word)], tmp_path / word) for word in ("yes", "no"))
    result = run("sayline", "diff", a, b)
    assert (result.returncode, result.stdout, "no turn to compare" in result.stderr) == (
        2,
        "",
        True,
    )


def test_what_was_said_cannot_steer_the_terminal(tmp_path):
    a = answered([heard(0, "yes", session="\x1b[2J")])
    result = run("sayline", "diff", saved(a, tmp_path / "a"), saved(a[:1], tmp_path / "b"))
    assert result.stdout.startswith("\\x1b[2J, seq 0: missing")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("replay {file} --session nobody", "no such session"),
        ("replay {file} --out {file}", "uses that file already"),
        ("replay {file} --max-changed 0.5", "needs --check"),
        ("replay {file} --topic-prefix test.", "needs --bootstrap-servers"),
        ("replay {file} --bootstrap-servers 127.0.0.1:1 --nlg-model tv", "have their own"),
        ("import /dev/null --from text --out {file}", "nothing to import"),
        ("record {file}", "it exists"),
        ("record {file}.new --since yesterday", "write start, now or"),
        ("record {file}.new --until now", "give --since start"),
    ],
)
def test_a_mistake_is_one_line_and_spares_the_recording(recording, arguments, complaint):
    before = recording.read_bytes()
    result = run("sayline", *arguments.format(file=recording).split())
    [line] = result.stderr.splitlines()
    assert (result.returncode, complaint in line, recording.read_bytes()) == (2, True, before)
