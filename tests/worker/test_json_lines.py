import json

from sayline.worker.dead_letters import dead_letter, json_line
from sayline.worker.transport import Received, Record
from sayline_schemas.messages import Failure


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
