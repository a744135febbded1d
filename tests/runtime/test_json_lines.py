import json

import pytest

from sayline.runtime.failures import dead_letter
from sayline.runtime.json_lines import json_line, read_records
from sayline.runtime.transport import Received, Record
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Failure


@pytest.mark.parametrize("encoding", ["msgpack", "json"])
def test_any_object_with_a_session_goes_there_and_back(tmp_path, encoding):
    (path := tmp_path / "in.jsonl").write_text('\n{"session":"é","new":[1]}\n', encoding="utf-8")
    [record] = read_records(path, "topic", encoding)
    assert (record.key, json_line(record)) == ("é".encode(), '{"session":"é","new":[1]}')


@pytest.mark.parametrize("line", ["hello", "{", "{}", '{"session": 7}', '{"session": "\\ud800"}'])
def test_a_bad_line_is_named(tmp_path, line):
    (path := tmp_path / "in.jsonl").write_text(f'{{"session": "a"}}\n{line}\n')
    with pytest.raises(InputError, match=r"in\.jsonl, line 2: "):
        list(read_records(path, "topic", "msgpack"))


def test_a_dead_letter_shows_its_failure_around_even_undecodable_bytes():
    received = Received(Record("in", None, b"oh\xff"), partition=3, offset=8)
    letter = dead_letter(received, Failure(code="invalid", message="why"), "dead")
    assert json.loads(json_line(letter)) == {
        "topic": "in",
        "partition": "3",
        "offset": "8",
        "code": "invalid",
        "reason": "why",
        "message": {"undecodable": "oh\\xff"},
    }
