from dataclasses import replace

import pytest
from structlog.testing import capture_logs

from sayline.worker.dead_letters import notes_on
from sayline.worker.loop import Worker
from sayline.worker.settings import MAX_RECORD_BYTES
from sayline.worker.transport import NotCommittedError, Record, TransportError
from sayline_schemas.codec import decode
from sayline_schemas.messages import Response
from tests.worker.echo import Echo, say
from tests.worker.memory import MemoryBroker, MemoryTransport


def broker_with(records):
    broker = MemoryBroker()
    broker.write(records)
    return broker


def drain(broker, handler=None, transport_type=MemoryTransport, **options):
    transport = transport_type(broker, "in", "group")
    Worker(handler or Echo(), "out", "dead", **options).run(transport, transport.is_caught_up)
    return broker


def answers(broker):
    return [decode(Response, record.value) for record in broker.topics["out"]]


def test_the_handler_gets_the_whole_batch_at_once():
    handler = Echo()
    drain(broker_with(map(say, range(5))), handler)
    assert handler.batches == [[0, 1, 2, 3, 4]]


def test_an_answer_is_keyed_by_session_though_its_request_had_no_key():
    broker = drain(broker_with([replace(say(0), key=None)]), encoding="json")
    value = b'{"v":1,"session":"call","turn":0,"text":"hello"}'
    assert broker.topics["out"] == [Record("out", b"call", value)]


@pytest.mark.parametrize(
    ("bad", "code"),
    [
        pytest.param(say(1, text=None), "invalid", id="invalid"),
        pytest.param(say(1, "refuse"), "invalid", id="refused"),
        pytest.param(say(1, "refuse" + "x" * 999_900), "invalid", id="refused at length"),
        pytest.param(say(1, "refuse \ud800"), "invalid", id="refused in broken Unicode"),
        pytest.param(say(1, "crash"), "internal", id="handler raises"),
        pytest.param(say(1, "swell"), "too_large", id="answer too large"),
        pytest.param(say(1, meta=[]), "invalid", id="meta is no map"),
        pytest.param(say(1, "refuse", meta={"n": 2**70}), "invalid", id="meta cannot be written"),
    ],
)
def test_a_failure_gets_an_error_and_a_dead_letter_and_spares_its_batch(bad, code):
    broker = drain(broker_with([say(0), bad, say(2)]))
    outcomes = [(each.turn, each.text or each.error.code) for each in answers(broker)]
    assert outcomes == [(0, "hello"), (1, code), (2, "hello")]
    assert [notes_on(letter)["code"] for letter in broker.topics["dead"]] == [code]
    assert broker.committed["group", "in"] == 3


@pytest.mark.parametrize("value", [b"", b"\xc1", b"{", b"[1]", b'{"session": "call"}'])
def test_a_message_that_names_no_turn_gets_only_a_dead_letter(value):
    broker = drain(broker_with([Record("in", None, value), say(1)]))
    assert [answer.turn for answer in answers(broker)] == [1]
    assert [letter.value for letter in broker.topics["dead"]] == [value]


def test_a_dead_letter_is_the_original_with_its_place_and_reason():
    bad = replace(say(1, "refuse"), headers=(("trace", b"7"),))
    [letter] = drain(broker_with([say(0), bad])).topics["dead"]
    assert (letter.key, letter.value) == (bad.key, bad.value)
    assert dict(letter.headers) == {
        "trace": b"7",
        "sayline.topic": b"in",
        "sayline.partition": b"0",
        "sayline.offset": b"1",
        "sayline.code": b"invalid",
        "sayline.reason": b"will not say refuse",
    }


def test_a_dead_letter_too_large_to_write_keeps_only_its_place_and_reason():
    [letter] = drain(broker_with([Record("in", None, b"x" * MAX_RECORD_BYTES)])).topics["dead"]
    assert (letter.value, notes_on(letter)["offset"]) == (b"", "0")


def test_a_failed_commit_repeats_the_same_bytes():
    class CannotCommit(MemoryTransport):
        def commit(self, result):
            self._broker.write(result.records)
            raise TransportError

    broker = broker_with([say(0)])
    with pytest.raises(TransportError):
        drain(broker, transport_type=CannotCommit)
    first, repeat = drain(broker).topics["out"]
    assert first == repeat


def test_a_stop_in_mid_batch_finishes_that_batch_and_takes_no_other():
    broker, handler = broker_with(map(say, range(5))), Echo()
    transport = MemoryTransport(broker, "in", "group", max_batch=2)
    Worker(handler, "out", "dead").run(transport, until=lambda: bool(handler.batches))
    assert len(answers(broker)) == broker.committed["group", "in"] == 2


def test_failures_are_logged_without_what_was_said():
    with capture_logs() as events:
        drain(broker_with([say(0, "refuse my secret"), say(1, "crash my secret")]))
    failures = [(event["offset"], event["code"]) for event in events if "code" in event]
    assert failures == [(0, "invalid"), (1, "internal")]
    assert "echo.py" in str(events)
    assert "secret" not in str(events)


TRACEPARENT = b"00-" + b"ab" * 16 + b"-" + b"cd" * 8 + b"-01"


def test_each_answer_and_failure_carries_the_trace_of_its_own_request():
    trace = (("traceparent", TRACEPARENT), ("tracestate", b"vendor=1"))
    requests = [
        replace(say(0), headers=(*trace, ("other", b"x"))),
        say(1),
        replace(say(2, "refuse"), headers=trace),
        replace(say(3), headers=(("traceparent", b"my secret"), trace[1])),
    ]
    with capture_logs() as events:
        broker = drain(broker_with(requests))
    assert [record.headers for record in broker.topics["out"]] == [trace, (), trace, ()]
    assert [event["traceparent"] for event in events] == [TRACEPARENT.decode()]


def test_a_batch_that_was_not_committed_is_not_counted_and_the_loop_goes_on():
    class LosesOneCommit(MemoryTransport):
        lost = False

        def commit(self, states):
            if not self.lost:
                self.lost, self._position = True, 0
                raise NotCommittedError
            super().commit(states)

    seen = []
    broker = broker_with([say(0)])
    drain(broker, None, LosesOneCommit, observe=lambda outcomes, _: seen.extend(outcomes))
    assert ([each.outcome.name for each in seen], broker.committed["group", "in"]) == (
        ["answered"],
        1,
    )
