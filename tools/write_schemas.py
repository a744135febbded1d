"""Write `asyncapi.yaml` and `json/` from the message classes: `make schemas`."""

import json
import re
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema
from pydantic_core import core_schema

from sayline.worker.dead_letters import HEADER_PREFIX
from sayline.worker.handlers import DEAD_LETTER_TOPIC, KINDS, STATE_TOPIC
from sayline_schemas.acts import Item
from sayline_schemas.messages import (
    FORMAT_VERSION,
    ActRequest,
    Message,
    NetworkRequest,
    PunctuatedNetwork,
    Response,
    Translation,
)
from sayline_schemas.streams import StreamState

Json = dict[str, Any]

MESSAGES: dict[str, tuple[type[Message], type[Message]]] = {  # what each kind reads, and writes
    "nlg": (ActRequest, Response),
    "punctuation": (NetworkRequest, PunctuatedNetwork),
    "translation": (PunctuatedNetwork, Translation),
}
CLASSES: list[type[Message]] = [*(each for kind in KINDS for each in MESSAGES[kind]), StreamState]


def _given(field: str) -> Json:
    return {"required": [field], "properties": {field: {"not": {"type": "null"}}}}


_UNPUNCTUATED = {"items": {"properties": {"punctuation": {"const": False}}}}
RULES: dict[type[BaseModel], Json] = {  # rules between fields, which the types cannot express
    Item: {
        "if": {"required": ["op"], "properties": {"op": {"const": "!="}}},
        "then": _given("value"),
    },
    Response: {"oneOf": [_given("text"), _given("error")]},
    NetworkRequest: {
        "oneOf": [_given(field) for field in ("columns", "nbest", "text", "flush")],
        "allOf": [{"properties": {"columns": _UNPUNCTUATED}}],
    },
}


class Draft7(GenerateJsonSchema):
    """The dialect that AsyncAPI 3.0 extends. Pydantic's own differs in how it writes a pair."""

    schema_dialect = "http://json-schema.org/draft-07/schema#"

    def tuple_schema(self, schema: core_schema.TupleSchema) -> Json:
        written = super().tuple_schema(schema)
        if "prefixItems" in written:
            written["items"] = written.pop("prefixItems")
        return written

    def model_schema(self, schema: core_schema.ModelSchema) -> Json:
        written = super().model_schema(schema)
        if issubclass(schema["cls"], Message):
            written["properties"]["v"]["const"] = FORMAT_VERSION
        return written | RULES.get(schema["cls"], {})

    def field_title_should_be_set(self, schema: object) -> bool:
        return False  # it would only repeat the field's name


def json_schema(message: type[Message]) -> Json:
    schema = message.model_json_schema(
        ref_template="#/definitions/{model}", schema_generator=Draft7
    )
    definitions = schema.pop("$defs")
    return {"$schema": Draft7.schema_dialect, **schema, "definitions": definitions}


def asyncapi() -> Json:
    channels: Json = {}
    operations: Json = {}
    for name, kind in KINDS.items():
        request, answer = MESSAGES[name]
        channels |= _channel(kind.input_topic, request.__name__, _message(request))
        channels |= _channel(kind.output_topic, answer.__name__, _message(answer))
        operations |= _operation(f"{name}.read", "receive", kind.input_topic)
        operations |= _operation(f"{name}.answer", "send", kind.output_topic)
    channels |= _channel(DEAD_LETTER_TOPIC, "DeadLetter", _dead_letter())
    operations |= _operation("refuse", "send", DEAD_LETTER_TOPIC)
    compacted = {"kafka": {"topicConfiguration": {"cleanup.policy": ["compact"]}}}
    channels |= _channel(STATE_TOPIC, StreamState.__name__, _state(), bindings=compacted)
    operations |= _operation("store", "send", STATE_TOPIC)
    operations |= _operation("restore", "receive", STATE_TOPIC)
    _, schemas = models_json_schema(
        [(each, "validation") for each in CLASSES],
        ref_template="#/components/schemas/{model}",
        schema_generator=Draft7,
    )
    about = (
        "The workers' Kafka topics, under their default names. A value is a msgpack map or a JSON "
        "object: workers read both, and write msgpack unless they run with `--encoding json`. "
        "Read with `isolation.level=read_committed`."
    )
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "Sayline", "version": str(FORMAT_VERSION), "description": about},
        "defaultContentType": "application/vnd.msgpack",
        "channels": channels,
        "operations": operations,
        "components": {"schemas": schemas["$defs"]},
    }


def _channel(topic: str, name: str, message: Json, **more: Json) -> Json:
    return {topic: {"address": topic, "messages": {name: message}, **more}}


def _operation(name: str, action: str, topic: str) -> Json:
    return {name: {"action": action, "channel": {"$ref": f"#/channels/{topic}"}}}


def _message(message: type[Message]) -> Json:
    trace = "W3C Trace Context, copied from a request to its answers."
    return {
        "bindings": _key("The session, in UTF-8. A request outside a stream may go without."),
        "headers": _headers({"traceparent": trace, "tracestate": trace}),
        "payload": _schema_of(message),
    }


def _dead_letter() -> Json:
    notes = {
        f"{HEADER_PREFIX}topic": "The topic that the message was read from.",
        f"{HEADER_PREFIX}partition": "Its partition there, in decimal.",
        f"{HEADER_PREFIX}offset": "Its offset there, in decimal.",
        f"{HEADER_PREFIX}code": "The failure code, for programs.",
        f"{HEADER_PREFIX}reason": "The cause, for people. It may quote the message.",
    }
    return {
        "description": "A failed message's key, bytes and headers; if too large, none of them.",
        "contentType": "application/octet-stream",
        "bindings": _key("The failed message's key, if it had one."),
        "headers": _headers(notes) | {"required": [*notes]},
    }


def _state() -> Json:
    return {
        "description": "A stream, or null once it is forgotten. Only workers write it.",
        "bindings": _key('The JSON array ["GROUP","SESSION"], GROUP being the consumer group.'),
        "payload": {"oneOf": [_schema_of(StreamState), {"type": "null"}]},
    }


def _key(description: str) -> Json:
    return {"kafka": {"key": {"type": "string", "description": description}}}


def _headers(descriptions: dict[str, str]) -> Json:
    texts = {name: {"type": "string", "description": text} for name, text in descriptions.items()}
    return {"type": "object", "properties": texts}


def _schema_of(message: type[Message]) -> Json:
    return {"$ref": f"#/components/schemas/{message.__name__}"}


def files() -> dict[str, str]:
    """Return the text of each file, by its path under `schemas/`."""
    document = json.loads(json.dumps(asyncapi()))  # a shared part would become a YAML alias
    notice = "# Generated by `make schemas`.\n"
    texts = {"asyncapi.yaml": notice + yaml.safe_dump(document, sort_keys=False, width=100)}
    for message in CLASSES:
        name = re.sub(r"\B([A-Z])", r"-\1", message.__name__).lower()
        texts[f"json/{name}.json"] = json.dumps(json_schema(message), indent=2) + "\n"
    return texts


if __name__ == "__main__":
    for path, text in files().items():
        (Path(__file__).parents[1] / "schemas" / path).write_text(text, encoding="utf-8")
