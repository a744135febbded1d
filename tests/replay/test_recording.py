import codecs
from contextlib import closing

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st
from structlog.testing import capture_logs

from sayline.replay.recording import (
    RecordingWriter,
    entry_of,
    is_blank,
    line_of,
    read_recording,
    saving,
)
from sayline.worker.transport import Received, Record
from sayline_schemas.errors import InputError
from tests.replay.entries import act, heard, saved

SUFFIXES = ["", ".gz", ".xz", ".BZ2"]
ENTRIES = [heard(seq, "grüß gott " * 3, time=seq / 8) for seq in range(6)]

leaves = st.none() | st.floats() | st.integers(-(2**63), 2**64 - 1) | st.text() | st.binary()
trees = st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner))
maps = st.dictionaries(st.text() | st.binary(), trees, max_size=3)
values = (
    st.binary()
    | st.text().map(str.encode)
    | st.builds(msgpack.packb, maps, use_single_float=st.just(False))
    | st.just(msgpack.packb({"p": 0.5}, use_single_float=True))
)
headers = st.lists(st.tuples(st.text(), st.binary())).map(tuple)


@given(st.builds(Record, st.text(), st.none() | st.binary(), values, headers))
def test_any_record_comes_back_to_the_byte(record):
    received = Received(record, partition=3, offset=2**40, time=1_900_000_000.123)
    line = line_of(received)
    assert (entry_of(line), line.count(b"\n")) == (received, 1)


def test_a_message_can_be_read_in_the_file():
    assert b'"message":{"session":"call","turn":0,"act":"?request(area)"}' in line_of(act(0))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_recording_cut_at_any_byte_opens_up_to_its_last_whole_line(tmp_path, suffix):
    path, sizes = tmp_path / f"calls.jsonl{suffix}", []
    with closing(RecordingWriter(path)) as writer:
        header = path.stat().st_size
        for entry in ENTRIES:
            writer.write(entry)
            writer.save()
            sizes.append(path.stat().st_size)
    whole = path.read_bytes()
    for size in range(header, len(whole) + 1):
        path.write_bytes(whole[:size])
        with capture_logs():
            found = list(read_recording(path))
        assert found == ENTRIES[: len(found)]
        assert len(found) >= sum(each <= size for each in sizes)


def test_a_cut_is_reported(tmp_path):
    path = saved(ENTRIES, tmp_path / "calls.jsonl")
    path.write_bytes(path.read_bytes()[:-9])
    with capture_logs() as events:
        assert list(read_recording(path)) == ENTRIES[:-1]
    assert "cut short" in events[0]["event"]


def test_an_editors_way_of_saving_changes_nothing(tmp_path):
    path = saved(ENTRIES, tmp_path / "calls.jsonl")
    path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip())
    assert list(read_recording(path)) == ENTRIES


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "line 1: not a recording"),
        (b'{"session": "call"}\n', "line 1: not a recording"),
        (b'{"recording": "sayline", "v": 2}\n', "format 1, not 2; upgrade"),
        (b'{"recording": "sayline", "v": 1}\n{"topic"\n{"topic": "a"}\n', "line 2: not valid JSON"),
        (
            b'{"recording": "sayline", "v": 1}\n{"topic": "a", "key": 7}\n',
            "line 2: key: .* object$",
        ),
        (b'{"recording": "sayline", "v": 1}\n{"topic": "a", "msg": {}}\n', "line 2: give exactly"),
    ],
)
def test_a_bad_line_is_named(tmp_path, content, complaint):
    (tmp_path / "bad.jsonl").write_bytes(content)
    with pytest.raises(InputError, match=complaint):
        list(read_recording(tmp_path / "bad.jsonl"))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_older_file_gives_way_only_to_a_finished_one(tmp_path, suffix):
    def failing():
        yield ENTRIES[0]
        raise InputError("a bad line")

    path = saved(ENTRIES, tmp_path / f"calls{suffix}")
    with pytest.raises(InputError):
        list(saving(failing(), path))
    assert list(read_recording(path)) == ENTRIES
    list(saving(ENTRIES[:2], path))
    assert (list(read_recording(path)), list(tmp_path.iterdir())) == (ENTRIES[:2], [path])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_only_a_file_with_nothing_to_lose_is_blank(tmp_path, suffix):
    path = tmp_path / f"calls{suffix}"
    assert is_blank(path)
    assert is_blank(saved([], path))
    assert not is_blank(saved(ENTRIES[:1], path))
    path.write_text("Notes of mine")
    assert not is_blank(path)
