import dataclasses
import json

import msgpack
import pytest

from sayline_schemas.codec import decode, encode, pack, unpack
from sayline_schemas.errors import InputError
from sayline_schemas.messages import ActRequest, NetworkRequest, PunctuatedNetwork, Response
from sayline_schemas.networks import Column
from sayline_schemas.streams import StreamState

TURN = {"session": "call-1", "turn": 3}
ACT = {**TURN, "act": "inform(seats=4;open=yes)"}


def network(*arcs, **column):
    return {"session": "s", "columns": [{"arcs": arcs, **column}]}


@pytest.mark.parametrize("lead", ["", " ", "\N{BYTE ORDER MARK}"])
def test_json_and_msgpack_decode_alike_and_unknown_fields_are_ignored(lead):
    as_json = lead.encode() + json.dumps({**ACT, "later": 1}).encode()
    assert decode(ActRequest, as_json) == decode(ActRequest, msgpack.packb(ACT))


def test_an_act_may_be_a_list_with_numbers_and_booleans():
    items = [{"slot": "seats", "value": 4}, {"slot": "open", "value": True}]
    listed = {**TURN, "act": [{"type": "inform", "items": items}]}
    assert decode(ActRequest, msgpack.packb(listed)) == decode(ActRequest, msgpack.packb(ACT))


@pytest.mark.parametrize(("encoding", "load"), [("json", json.loads), ("msgpack", msgpack.unpackb)])
def test_a_message_carries_its_version_and_no_empty_fields(encoding, load):
    response = Response(**TURN, text="Café", meta={"trace": None})
    value = encode(response, encoding)
    assert load(value) == {"v": 1, **TURN, "text": "Café", "meta": {"trace": None}}
    assert decode(Response, value) == response


COLUMNS = [
    Column(arcs=[("a", 1)]),
    Column(arcs=[("b", 0.5), ("", 0.5)], start=0, end=0),
    Column(arcs=[(".", 1)], punctuation=True),
]


@pytest.mark.parametrize("encoding", ["json", "msgpack"])
@pytest.mark.parametrize(
    "message",
    [
        ActRequest(**TURN, act="inform(a!=b;c)", seed=0, meta={}),
        Response(**TURN, error={"code": "invalid", "message": ""}),
        NetworkRequest(session="s", columns=[]),
        NetworkRequest(session="s", nbest=[{"text": "a", "probability": 0}]),
        PunctuatedNetwork(session="s", seq=0, column=0, model="m", text="", columns=COLUMNS),
        StreamState(session="s", seq=0, held={}),
        StreamState(session="s", seq=0, held={"columns": COLUMNS[:1], "origins": [(0, 0)]}),
    ],
)
def test_a_message_is_written_as_pydantic_would_dump_it(message, encoding):
    dumped = {"v": 1, **message.model_dump(exclude_defaults=True)}
    assert encode(message, encoding) == pack(dumped, encoding)


def test_every_field_of_a_column_is_written():
    column = Column(arcs=[("a", 1)], start=1, end=2, punctuation=True, speaker="A")
    assert unpack(pack({"column": column}))["column"].keys() == dataclasses.asdict(column).keys()


@pytest.mark.parametrize("value", [b"", b"\xc1", b"[1]", b"\x91" * 5000, b'{"a":"\xff"}', b"{"])
def test_other_bytes_are_refused(value):
    with pytest.raises(InputError, match="JSON"):
        decode(ActRequest, value)


@pytest.mark.parametrize(
    ("kind", "fields", "cause"),
    [
        (ActRequest, TURN, "act: Field required"),
        (ActRequest, {**ACT, "v": 2}, "reads format 1, not 2"),
        (ActRequest, {**ACT, "turn": -1}, "turn"),
        (ActRequest, {**ACT, "act": "secret"}, "act: not a dialogue act"),
        (ActRequest, {**ACT, "meta": {"a": b"secret"}}, "meta"),
        (ActRequest, {**ACT, "meta": {"a": float("nan")}}, "meta"),
        (NetworkRequest, {"session": "s"}, "exactly one of"),
        (NetworkRequest, {**network(["secret", 1]), "text": "a"}, "exactly one of"),
        (NetworkRequest, network(), r"columns\[0\].arcs"),
        (NetworkRequest, network(["secret", -0.1]), r"arcs\[0\]\[1\]"),
        (NetworkRequest, network(["secret", float("nan")]), r"arcs\[0\]\[1\]"),
        (NetworkRequest, network([".", 1], punctuation=True), "punctuation columns already"),
    ],
)
def test_a_bad_field_is_named_and_not_quoted(kind, fields, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        decode(kind, msgpack.packb(fields))
    assert "secret" not in str(refusal.value)


def test_a_value_that_the_encoding_cannot_hold_is_refused():
    with pytest.raises(InputError, match="64-bit"):
        encode(Response(**TURN, meta={"big": 2**70}))
