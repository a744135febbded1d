import json

import pytest
from websockets import ConnectionClosed

from tests.server.servers import command, hear, say
from tests.support import run

ROW = "offer(port=Oban),{} for Oban.\n"


def test_sigterm_flushes_streams_and_the_log_holds_nothing_said(tmp_path):
    (token := tmp_path / "token").write_text("sesame\n")
    header, recording = {"Authorization": "Bearer sesame"}, tmp_path / "calls.jsonl"
    flags = ["--nlg-model=plain", f"--token-file={token}", "--log-level=debug"]
    with command(*flags, "--flush-after=600", "--record", recording) as (server, process):
        assert server.post("/v1/generate?secret", {"act": "a(b=secret)"}).status == 401
        assert server.post("/v1/generate", {"act": "a(b=secret)"}, **header).status == 200
        assert server.post("/v1/generate", {"act": "secret("}, **header).status == 400
        with server.socket("?session=secret", additional_headers=header) as socket:
            say(socket, "it is a secret")
            process.terminate()
            assert hear(socket)["text"] == "It is a secret."
            with pytest.raises(ConnectionClosed, match="1012"):
                hear(socket)
        log = process.stderr.read()
        assert process.wait() == 0
    assert [json.loads(line)["event"] for line in log.splitlines()] == ["stopped"]
    assert "secret" not in log
    replayed = run("sayline", "replay", recording, "--nlg-model=plain", "--check")
    assert (replayed.returncode, "still open" in replayed.stderr) == (0, False)


def test_an_edit_is_taken_up_and_a_broken_one_leaves_the_old_file_serving(tmp_path):
    (file := tmp_path / "ferries.csv").write_text(ROW.format("A ferry leaves"))
    with command("--reload", SAYLINE_NLG_MODEL=str(file)) as (server, process):

        def said():
            return server.post("/v1/generate", {"act": "offer(port=Mull)"}).json["text"]

        assert said() == "A ferry leaves for Mull."
        assert server.get("/v1/models").json["nlg"][0]["examples"] == ["offer(port=Oban)"]
        file.write_text(ROW.format("A ferry leaves") + "offer(port,A broken row.\n")
        assert "ferries.csv, line 2" in json.loads(process.stderr.readline())["reason"]
        assert said() == "A ferry leaves for Mull."
        file.write_text(ROW.format("A boat sails"))
        assert json.loads(process.stderr.readline())["event"] == "reloaded"
        assert said() == "A boat sails for Mull."


@pytest.mark.parametrize(
    ("flag", "complaint"),
    [("--token-file=/dev/null", "the token must be one word"), ("--reload", "no file to watch")],
)
def test_a_flag_that_cannot_work_is_refused(flag, complaint):
    result = run("sayline", "serve", "--port=0", flag)
    assert (result.returncode, complaint in result.stderr) == (2, True)
