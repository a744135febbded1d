import pytest

from sayline.replay.sending import message_records
from sayline.runtime.json_lines import json_line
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
