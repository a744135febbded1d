import errno
from contextlib import closing

import pytest
from structlog.testing import capture_logs

from sayline.replay.compare import compare
from sayline.replay.recording import RecordingWriter, read_recording
from sayline.replay.run import replay, requests_of
from sayline.server.recorder import Recorder
from sayline_schemas.errors import InputError
from tests.server.servers import hear, say, serving


def replayed(path, handlers):
    """Return the turns of a recording, none of which may change in a replay."""
    recorded = list(read_recording(path))
    sessions = compare(recorded, replay(requests_of(recorded), handlers))
    turns = [turn for session in sessions for turn in session.turns]
    assert [turn for turn in turns if turn.changes] == []
    return turns


def test_requests_and_their_failures_replay_to_no_difference(models, tmp_path):
    path = tmp_path / "calls.jsonl.gz"
    with closing(Recorder(path)) as recorder, serving(models, recorder=recorder) as server:
        for act in ("goodbye()", "?request(area)", "goodbye()", "?req"):
            server.post("/v1/generate", {"act": act})
        server.post("/v1/generate", {"act": "goodbye()", "session": 7})
        server.post("/rasa", {"response": "utter_ask_food"})
        server.post("/v1/punctuate", {"text": "good night"})
        server.post("/v1/punctuate", {"text": "good night", "nbest": []})
        server.post("/v1/punctuate", {"text": "not for this route", "more": True})
    assert len(replayed(path, models.handlers)) == 7


def test_streams_replay_to_no_difference_however_they_end(models, shouting, tmp_path):
    path = tmp_path / "calls.jsonl"
    with (
        closing(Recorder(path)) as recorder,
        serving(models, flush_after=0.1, recorder=recorder, translation=shouting) as server,
    ):
        server.stream([{"partial": "how"}, {"text": "how are"}, {"partial": "you"}], "?from=vosk")
        with server.socket() as socket:
            say(socket, "this falls idle")
            hear(socket)
            say(socket, "and this client leaves")
    turns = replayed(path, models.handlers | {"translation": shouting})
    assert any("CLIENT LEAVES" in (turn.a.text or "") for turn in turns)


def test_an_older_recording_is_not_overwritten(tmp_path):
    (path := tmp_path / "calls.jsonl").write_text("precious")
    with pytest.raises(InputError, match="it exists"):
        Recorder(path)


def test_a_full_disk_ends_the_recording_and_not_the_service(models, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(RecordingWriter, "write", full)
    with (
        capture_logs() as logs,
        closing(Recorder(tmp_path / "calls.jsonl")) as recorder,
        serving(models, recorder=recorder) as server,
    ):
        assert [server.post("/v1/generate", {"act": "bye()"}).status for _ in "12"] == [200, 200]
    assert [line["reason"] for line in logs if "reason" in line] == ["No space left on device"]
