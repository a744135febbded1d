import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from sayline.nlg.generator import Generator
from sayline.server import routes
from sayline.server.models import _SHIPPED_EXAMPLES
from sayline.worker.settings import MAX_RECORD_BYTES
from tests.brokers import PATIENCE_SECONDS
from tests.server.servers import HOST, Stalling, by_a_worker, serving, texts

ACT = "inform(name='Café Zoë';food=thai)"
TURN = {"session": "call", "turn": 3, "act": ACT, "meta": {"n": 1.0}}


@pytest.mark.parametrize("change", [{}, {"seed": 2}, {"act": "?req"}, {"domain": "x"}, {"v": 2}])
def test_an_act_gets_a_workers_bytes_whether_it_is_new_or_seen(server, models, change):
    replies = [server.post("/v1/generate", TURN | change).body for _ in range(2)]
    assert replies == by_a_worker(models.handlers["nlg"], [TURN | change] * 2)


def test_speech_gets_a_workers_bytes(server, models):
    message = {"session": "call", "seq": 4, "text": "thank you are there any comments"}
    [expected] = by_a_worker(models.handlers["punctuation"], [message])
    assert server.post("/v1/punctuate", message).body == expected


def test_an_act_by_itself_gets_its_best_wording(server):
    answer = server.post("/v1/generate", {"act": ACT}).json
    assert (answer["session"], answer["turn"]) == ("http", 0)
    assert answer["text"] == Generator.load("restaurant").generate(ACT).text


def test_a_number_keeps_its_digits_when_the_session_is_added(server):
    body = b'{"act": {"type": "inform", "items": [{"slot": "fare", "value": 12.50}]}}'
    assert "12.50" in server.post("/v1/generate", body).json["text"]


def test_each_speakers_turn_is_a_line(server):
    words = [("hello", "A"), ("there", "A"), ("hi", "B")]
    columns = [{"arcs": [[word, 1.0]], "speaker": speaker} for word, speaker in words]
    reply = server.post("/v1/punctuate", {"columns": columns})
    assert reply.headers["Content-Type"] == "application/x-ndjson"
    assert [json.loads(line)["speaker"] for line in reply.body.splitlines()] == ["A", "B"]


@pytest.mark.parametrize(
    ("path", "message", "refusal"),
    [
        ("/v1/generate", b"", (400, "invalid")),
        ("/v1/generate", b"[1]", (400, "invalid")),
        ("/v1/generate", b'{"act": "\xff"}', (400, "invalid")),
        ("/v1/generate", b'{"act": "a(b=\\ud800)"}', (400, "invalid")),
        ("/v1/generate", b'{"a":' * 100_000, (400, "invalid")),
        ("/v1/generate", {"act": ACT, "session": 7}, (400, "invalid")),
        ("/v1/generate", {"act": ACT, "domain": "ferry"}, (422, "unknown_domain")),
        ("/v1/generate", {"act": "|".join(["a(" + "b=c;" * 60 + ")"] * 3)}, (413, "too_large")),
        ("/v1/punctuate", {}, (400, "invalid")),
        ("/v1/punctuate", {"text": "a " * 10_001}, (413, "too_large")),
        ("/v1/punctuate", b" " * (MAX_RECORD_BYTES + 1), (413, "too_large")),
        ("/v1/punctuate", {"text": "a", "more": True}, (422, "unsupported")),
        ("/v1/punctuate", {"flush": 0}, (422, "unsupported")),
        ("/v2/generate", {}, (404, "no_route")),
        ("/healthz", {}, (405, "no_route")),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_a_status_and_a_code(server, path, message, refusal):
    assert server.post(path, message).refusal == refusal


def test_nesting_near_pythons_limit_is_the_callers_fault(server):
    bodies = (b'{"act": %s%s}' % (b"[" * depth, b"]" * depth) for depth in range(930, 1_000))
    assert {server.post("/v1/generate", body).status for body in bodies} == {400}


def test_a_body_that_stops_coming_is_refused(server, monkeypatch):
    monkeypatch.setattr(routes, "BODY_SECONDS", 0.05)
    with socket.create_connection((HOST, server.port), PATIENCE_SECONDS) as connection:
        connection.sendall(b"POST /rasa HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
        assert connection.recv(100).startswith(b"HTTP/1.1 408")


@pytest.mark.parametrize(
    ("kind", "send_slow"),
    [
        ("nlg", lambda server: server.post("/v1/generate", {"act": "inform(bus=slow)"}).body),
        ("punctuation", lambda server: server.post("/v1/punctuate", {"text": "slow"}).body),
        ("punctuation", lambda server: server.stream([{"text": "slow " * 60, "more": True}])[0]),
    ],
    ids=["act", "speech", "stream"],
)
def test_a_slow_request_holds_up_no_other(models, kind, send_slow):
    handler = Stalling(models.handlers[kind])
    with serving(models, **{kind: handler}) as server, ThreadPoolExecutor() as pool:
        slow = pool.submit(send_slow, server)
        assert handler.stalled.wait(PATIENCE_SECONDS)
        assert server.post("/v1/generate", {"act": "goodbye()"}).status == 200
        assert server.post("/v1/punctuate", {"text": "thank you"}).status == 200
        assert texts(server.stream([{"text": "thank you", "more": True}])) == ["Thank you."]
        assert not slow.done()
        handler.released.set()
        assert "slow" in str(slow.result()).lower()


def test_a_repeated_act_that_is_too_long_to_cache_holds_up_no_other(models):
    handler, body = Stalling(models.handlers["nlg"]), {"act": f"inform(name='{'slow ' * 50}')"}
    with serving(models, nlg=handler) as server, ThreadPoolExecutor() as pool:
        handler.released.set()
        first = server.post("/v1/generate", body)
        handler.released.clear()
        handler.stalled.clear()
        again = pool.submit(server.post, "/v1/generate", body)
        assert handler.stalled.wait(PATIENCE_SECONDS)
        assert server.post("/v1/generate", {"act": "goodbye()"}).status == 200
        assert not again.done()
        handler.released.set()
        assert (again.result().status, again.result().body) == (200, first.body)


def test_the_models_are_listed(server, models):
    [generator], [punctuator] = (handler.models for handler in models.handlers.values())
    examples = [*_SHIPPED_EXAMPLES["restaurant"]]
    assert server.get("/v1/models").json == {
        "nlg": [{"id": generator, "domain": "restaurant", "examples": examples}],
        "punctuation": punctuator,
        "translation": None,
    }


@pytest.mark.parametrize("domain", _SHIPPED_EXAMPLES)
def test_the_networks_can_say_the_example_acts(domain):
    generator = Generator.load(domain)
    assert {generator.generate(act).source for act in _SHIPPED_EXAMPLES[domain]} == {"model"}


def test_the_probes_answer_and_count(models):
    with serving(models) as server:
        server.post("/v1/generate", TURN)
        server.post("/v1/generate", TURN | {"domain": "ferry"})
        assert [server.get(path).body for path in ("/healthz", "/readyz")] == [b"ok\n"] * 2
        lines = server.get("/metrics").body.decode().splitlines()
    assert 'sayline_messages_total{outcome="answered"} 1.0' in lines
    assert 'sayline_messages_total{outcome="unknown_domain"} 1.0' in lines


def test_only_the_pages_own_files_are_served(server):
    assert (
        "default-src 'self'" in server.get("/drawing/sausage.js").headers["Content-Security-Policy"]
    )
    for path in ("/drawing/../run.py", "/drawing/%2e%2e%2frun.py", "/page/", "/docs"):
        assert server.get(path).status == 404
