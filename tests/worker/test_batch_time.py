"""A batch stops taking messages when its time is used up, and the rest make the next batch."""

from sayline.worker.batch import BatchProcessor, OutputTopic
from sayline.worker.loop import Worker
from sayline.worker.settings import BATCH_SECONDS, MAX_BATCH_ANSWER_BYTES
from sayline.worker.transport import Received, record_of
from sayline_schemas.codec import unpack
from sayline_schemas.messages import NetworkRequest
from tests.worker.echo import Echo, say
from tests.worker.memory import MemoryBroker, MemoryTransport
from tests.worker.test_streams import HANDLER


def served(records, seconds_a_call):
    """Return the handler's calls, the offset after each commit, and the turns answered."""
    broker, handler, commits = MemoryBroker(), Echo(), []
    broker.write(records)
    transport = MemoryTransport(broker, "in", "group")
    worker = Worker(
        handler,
        "out",
        "dead",
        observe=lambda *_: commits.append(broker.committed["group", "in"]),
        clock=lambda: len(handler.batches) * seconds_a_call,
    )
    worker.run(transport, transport.is_caught_up)
    return handler.batches, commits, [unpack(each.value)["turn"] for each in broker.topics["out"]]


def test_slow_messages_are_committed_a_few_at_a_time_and_each_is_answered_once():
    calls, commits, turns = served([say(n, "heavy") for n in range(5)], BATCH_SECONDS / 2)
    assert (calls, commits, turns) == ([[0], [1], [2], [3], [4]], [2, 4, 5], [0, 1, 2, 3, 4])


def test_light_messages_go_together_and_keep_their_order_among_the_others():
    texts = ["a", "b", "heavy", "c", None, "d", "e"]
    calls, commits, turns = served([say(*each) for each in enumerate(texts)], 0)
    assert (calls, commits, turns) == ([[0, 1], [2], [3], [5, 6]], [7], list(range(7)))


def test_a_message_that_fails_does_not_make_a_heavy_one_run_twice():
    calls, _, _ = served([say(0, "heavy"), say(1, "refuse"), say(2, "heavy")], 0)
    assert calls == [[0], [1], [2]]


def test_a_batch_with_much_to_write_stops_too():
    text = "heavy" + "x" * (MAX_BATCH_ANSWER_BYTES // 5)
    assert served([say(n, text) for n in range(7)], 0)[1] == [5, 7]


def test_the_states_of_streams_count_as_much_to_write():
    meta = {"padding": "x" * (MAX_BATCH_ANSWER_BYTES // 100)}
    chunks = (NetworkRequest(session=f"{n}", text="so", more=True, meta=meta) for n in range(150))
    batch = [Received(record_of(each, "in"), 0, offset, 0) for offset, each in enumerate(chunks)]
    _, result = BatchProcessor(HANDLER, OutputTopic("out"), OutputTopic("dead")).process(batch, {})
    assert (len(result.states), result.records) == (100, [])
