import json

import pytest

from sayline.replay.importing import imported
from sayline.replay.sending import message_records, speech_records
from sayline.worker.dead_letters import json_line
from sayline_schemas.codec import unpack
from sayline_schemas.errors import InputError


@pytest.mark.parametrize("encoding", ["msgpack", "json"])
def test_any_object_with_a_session_goes_there_and_back(tmp_path, encoding):
    (path := tmp_path / "in.jsonl").write_text('\n{"session":"é","new":[1]}\n', encoding="utf-8")
    [record] = message_records(path, "topic", encoding)
    assert (record.key, json_line(record)) == ("é".encode(), '{"session":"é","new":[1]}')


@pytest.mark.parametrize("line", ["hello", "{", "{}", '{"session": 7}', '{"session": "\\ud800"}'])
def test_a_bad_line_is_named(tmp_path, line):
    (path := tmp_path / "in.jsonl").write_text(f'{{"session": "a"}}\n{line}\n')
    with pytest.raises(InputError, match=r"in\.jsonl, line 2: "):
        list(message_records(path, "topic", "msgpack"))


def sent(path, name, separate=False):
    return [unpack(it.value) for it in speech_records(path, name, None, "t", "msgpack", separate)]


def test_a_recognisers_segments_go_as_one_stream_with_their_pauses(tmp_path):
    log = [{"partial": "we"}, {"text": "we will not"}, {"text": "raise prices"}]
    (path := tmp_path / "call").write_text(json.dumps(log))
    assert [(it.get("seq", 0), it.get("more"), it.get("pause")) for it in sent(path, "vosk")] == [
        (0, True, 0.5),
        (1, True, 0.5),
        (0, None, None),
    ]
    assert sent(path, "vosk")[-1]["flush"] == 1
    assert [it.get("more") for it in sent(path, "vosk", separate=True)] == [None, None]


def test_a_long_call_goes_in_chunks_that_kafka_takes(tmp_path):
    (path := tmp_path / "call").write_text("".join(f"r A {n} 1 so\n" for n in range(1_200)))
    *chunks, flush = sent(path, "ctm")
    assert [(it.get("seq", 0), len(it["columns"])) for it in chunks] == [
        (0, 500),
        (1, 500),
        (2, 200),
    ]
    assert flush["flush"] == 2


def test_a_long_call_is_imported_in_chunks_that_a_worker_takes(tmp_path):
    (path := tmp_path / "call").write_text("so " * 1_200 + "\nyes\n")
    *chunks, flush = (unpack(it.record.value) for it in imported([path], "text", stream=True))
    sizes = [(it.get("seq", 0), len(it.get("columns") or it["text"].split())) for it in chunks]
    assert (sizes, flush["flush"]) == ([(0, 500), (1, 500), (2, 200), (3, 1)], 3)
