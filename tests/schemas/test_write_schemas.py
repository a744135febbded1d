"""The published schemas: fresh, valid, and true to what the workers take and write."""

import json
from functools import reduce
from operator import getitem

import pytest
import yaml
from jsonschema import Draft7Validator
from referencing import Registry

from sayline.worker.handlers import DEAD_LETTER_TOPIC, KINDS, default_topics
from sayline.worker.processor import Streams
from sayline.worker.transport import Record
from sayline_schemas.codec import encode, pack, unpack, validate
from sayline_schemas.errors import InputError
from sayline_schemas.messages import ActRequest, NetworkRequest, Translation
from tests.replays import default_handlers, topics_after
from tests.support import ROOT
from tools.write_schemas import files

FOLDER = ROOT / "schemas"
DOCUMENT = yaml.safe_load((FOLDER / "asyncapi.yaml").read_text("utf-8"))
OFFLINE = Registry()  # it retrieves nothing
ACTS, NETWORKS = "dialogue.acts", "asr.networks"
FILES = {
    ACTS: "act-request",
    "dialogue.responses": "response",
    NETWORKS: "network-request",
    "translation.networks": "punctuated-network",
    "translation.texts": "translation",
    "sayline.stream-state": "stream-state",
}


def act(written, **fields):
    return ACTS, {"session": "s", "turn": 0, "act": written, **fields}


def item(**fields):
    return act([{"type": "inform", "items": [fields]}])


def network(**fields):
    return NETWORKS, {"session": "s", **fields}


def arcs(*written, **fields):
    return network(columns=[{"arcs": [*written], **fields}])


TAKEN = [
    act("inform(name=Zuni;food=thai)", v=1, seed=3, domain=None, meta={"a": [None]}, new=1),
    item(slot="food", op="!=", value="thai"),
    item(slot="kidsallowed", value=True),
    item(slot="count", value=4),
    item(slot="价格"),
    act({"type": "goodbye"}),
    act([{"act": "inform", "slots": [["food", "thai"]]}]),
    act([["inform", "restaurant", "food", "thai"]]),
    act({"categorical": [{"intent": "inform", "slot": "food", "value": "thai"}]}),
    act({"frames": [{"actions": [{"act": "INFORM", "slot": "food", "values": ["thai"]}]}]}),
    arcs(["thanks", 1], ["", 0.0], start=0, end=0.5, punctuation=False),
    network(columns=[]),
    network(nbest=[{"text": "yes", "probability": 0.5}, {"text": "yet", "log_score": -1}]),
    network(text="so we", more=True, columns=None),
    network(text="went", seq=1, partial=True),
    network(flush=0),
    network(session="open", text="thank you", more=True),
]
REFUSED = [
    act("goodbye()", v=2),
    act("goodbye()", session=""),
    act("goodbye()", turn="0"),
    act("goodbye()", turn=-1),
    *map(act, [None, "", 7, [], {}, ["goodbye()"], [{"items": []}], [{"type": "bye"}] * 17]),
    item(slot="food", op="<", value="thai"),
    item(slot="food", op="!="),
    item(slot="food", value=" "),
    item(value="thai"),
    network(),
    network(text=None),
    network(text="yes", columns=[]),
    network(text="yes", flush=0),
    network(nbest=["yes"]),
    arcs(),
    arcs(["yes"]),
    arcs([0.5, "yes"]),
    arcs(["yes", 0.5, 0.5]),
    arcs(["yes", -2.3]),
    arcs({"word": "yes", "probability": 1}),
    arcs([".", 1], punctuation=True),
]


def message_on(topic):
    [message] = DOCUMENT["channels"][topic]["messages"].values()
    return message


def verdicts(topic, fields):
    """What the topic's JSON Schema says of a value, and what the AsyncAPI document says."""
    alone = json.loads((FOLDER / f"json/{FILES[topic]}.json").read_bytes())
    within = message_on(topic)["payload"] | {"components": DOCUMENT["components"]}
    return {Draft7Validator(each, registry=OFFLINE).is_valid(fields) for each in (alone, within)}


@pytest.fixture(scope="module")
def topics():
    return topics_after(
        Record(topic, fields["session"].encode(), pack(fields)) for topic, fields in TAKEN + REFUSED
    )


def test_the_files_are_what_make_schemas_writes():
    paths = [FOLDER / "asyncapi.yaml", *FOLDER.glob("json/*")]
    stored = {path.relative_to(FOLDER).as_posix(): path.read_text("utf-8") for path in paths}
    assert stored == files(), "run: make schemas"


def test_the_document_is_asyncapi_3(data):
    standard = json.loads((data / "kubernetes/asyncapi-3.0.0.json").read_bytes())
    Draft7Validator(standard, registry=OFFLINE).validate(DOCUMENT)


def test_every_topic_is_a_channel_that_an_operation_uses():
    paths = [each["channel"]["$ref"].split("/")[1:] for each in DOCUMENT["operations"].values()]
    used = {reduce(getitem, path, DOCUMENT)["address"] for path in paths}
    assert used == DOCUMENT["channels"].keys() >= {*default_topics()}


@pytest.mark.parametrize("name", FILES.values())
def test_each_schema_is_draft_7(name):
    Draft7Validator.check_schema(json.loads((FOLDER / f"json/{name}.json").read_bytes()))


@pytest.mark.parametrize(("topic", "fields"), TAKEN)
def test_what_the_workers_take_is_valid(topic, fields):
    validate(ActRequest if topic == ACTS else NetworkRequest, fields)
    assert verdicts(topic, fields) == {True}


@pytest.mark.parametrize(("topic", "fields"), REFUSED)
def test_what_the_workers_refuse_is_not(topic, fields):
    with pytest.raises(InputError):
        validate(ActRequest if topic == ACTS else NetworkRequest, fields)
    assert verdicts(topic, fields) == {False}


@pytest.mark.parametrize("topic", [kind.output_topic for kind in KINDS.values() if kind.model])
def test_the_workers_answers_are_valid(topics, topic):
    answers = [unpack(record.value) for record in topics[topic]]
    assert {verdict for each in answers for verdict in verdicts(topic, each)} == {True}


def test_a_translation_is_valid():
    answer = Translation(session="s", seq=0, column=0, model="m", text="Ja.", source_text="Yes.")
    assert verdicts("translation.texts", unpack(encode(answer))) == {True}


def test_a_stored_state_is_valid():
    streams = Streams({})
    request = NetworkRequest(session="s", text="good morning everybody i want to", more=True)
    default_handlers()["punctuation"].answer([request], streams)
    [state] = streams.changes.values()
    assert verdicts("sayline.stream-state", unpack(state)) == {True}


def test_a_dead_letter_has_the_headers_that_are_promised(topics):
    written = {frozenset(dict(letter.headers)) for letter in topics[DEAD_LETTER_TOPIC]}
    assert written == {frozenset(message_on(DEAD_LETTER_TOPIC)["headers"]["required"])}
