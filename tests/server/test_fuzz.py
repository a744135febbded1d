"""Seeded messages made from the server's own OpenAPI schema, and many callers at once."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from random import Random

import pytest
from jsonschema import Draft202012Validator

from sayline.worker.handlers import NlgHandler
from tests.faults.traffic import AREAS, FOODS, SPEECH
from tests.server.servers import by_a_worker, serving

STRINGS = ["a", "thank you", "food", "utter_ask_a", "", " ", "é♪\0", "\ud800", "<b>", "a(b=c)"]
STRAYS = [None, True, -1, 2**64, 0.5, float("nan"), "x" * 2_000, [], [[]], {}, {"": None}]
SIZES = [100, pytest.param(2_000, marks=pytest.mark.slow)]


@pytest.fixture(scope="module")
def openapi(server):
    return server.get("/openapi.json").json


def body_schema(part):
    return part["content"]["application/json"]["schema"]


def validator(openapi, schema):
    return Draft202012Validator(schema | {"components": openapi["components"]})


def value_for(schema, openapi, random, depth=0):
    """Return a value that follows the schema, except that now and then a part of it strays."""
    inner = partial(value_for, openapi=openapi, random=random, depth=depth + 1)
    if random.random() < 0.03 or depth > 12:
        return random.choice(STRAYS)
    match schema:
        case {"$ref": reference}:
            return inner(openapi["components"]["schemas"][reference.rpartition("/")[2]])
        case {"anyOf": choices}:
            return inner(random.choice(choices))
        case {"enum": values} | {"examples": values}:
            return random.choice(values)
        case {"properties": properties}:
            names = [
                n for n in properties if n in schema.get("required", ()) or random.random() < 0.25
            ]
            return {name: inner(properties[name]) for name in names}
        case {"type": "object"}:
            return {name: inner({}) for name in schema.get("required", random.sample(STRINGS, 2))}
        case {"prefixItems": items}:
            return [*map(inner, items)]
        case {"type": "array"}:
            return [inner(schema.get("items", {})) for _ in range(random.randrange(4))]
        case {"type": "integer" | "number"}:
            return random.choice([0, 1, 1, 1, 7])
        case {"type": "boolean"}:
            return random.random() < 0.5
        case {"type": "null"}:
            return None
    return random.choice(STRINGS)


@pytest.mark.parametrize("rounds", SIZES)
@pytest.mark.parametrize("path", ["/v1/generate", "/v1/punctuate", "/rasa"])
def test_every_reply_fits_the_schema(server, openapi, path, rounds):
    operation, random, statuses = openapi["paths"][path]["post"], Random(0), set()
    for _ in range(rounds):
        message = value_for(body_schema(operation["requestBody"]), openapi, random)
        reply = server.post(path, message)
        status = "4XX" if 400 <= reply.status < 500 else str(reply.status)
        assert status in operation["responses"], message
        for line in reply.body.splitlines():
            validator(openapi, body_schema(operation["responses"][status])).validate(
                json.loads(line)
            )
        statuses.add(status)
    assert statuses == {"200", "4XX"}


@pytest.mark.parametrize("rounds", SIZES)
@pytest.mark.parametrize("query", ["?session=a", "?from=vosk"])
def test_every_frame_is_a_network_or_the_callers_fault(server, openapi, query, rounds):
    request, network = (
        {"$ref": f"#/components/schemas/{name}"} for name in ("NetworkRequest", "PunctuatedNetwork")
    )
    random = Random(0)
    messages = [json.dumps(value_for(request, openapi, random)) for _ in range(rounds * 3)]
    frames = [*map(json.loads, server.stream(messages, query))]
    codes = {frame["error"]["code"] for frame in frames if "error" in frame}
    assert {"invalid"} <= codes <= {"invalid", "out_of_order", "too_large"}
    networks = [frame for frame in frames if "error" not in frame]
    assert networks
    assert all(map(validator(openapi, network).is_valid, networks))


@pytest.mark.parametrize("count", SIZES)
def test_many_callers_at_once_get_what_each_would_alone(models, count):
    random, calls = Random(0), []
    for turn in range(count):
        slots = [f"food={random.choice(FOODS)}", f"area={random.choice(AREAS)}", "kidsallowed=no"]
        act = f"inform(name=Zuni;{';'.join(random.sample(slots, random.randint(1, 2)))})"
        text = " ".join(SPEECH[random.randrange(40) :][: random.randint(1, 30)])
        calls.append(("nlg", "/v1/generate", {"session": "load", "turn": turn, "act": act}))
        calls.append(("punctuation", "/v1/punctuate", {"session": "load", "text": text}))
    cold = NlgHandler.load(models.settings["nlg"])  # so that threads race to fill its caches
    with serving(models, nlg=cold) as server, ThreadPoolExecutor(32) as pool:
        replies = list(pool.map(lambda call: server.post(*call[1:]).body, calls))
    assert replies == [by_a_worker(models.handlers[kind], [each])[0] for kind, _, each in calls]
