"""Streams through the worker loop, on the in-process transport."""

import json
import random
from dataclasses import replace
from unittest.mock import ANY

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.punctuation.stream import SentenceFinder
from sayline.worker.dead_letters import notes_on
from sayline.worker.loop import REMEMBER_SECONDS, Worker
from sayline.worker.processor import Streams
from sayline.worker.punctuation import PunctuationHandler
from sayline.worker.settings import MAX_STATE_BYTES
from sayline.worker.transport import RETRY_OF, Record, TransportError
from sayline_schemas.codec import decode, encode, unpack
from sayline_schemas.messages import NetworkRequest
from sayline_schemas.streams import Held, StreamState, is_open
from tests.punctuation.scripted import STOP, scripted
from tests.worker.memory import MemoryBroker, MemoryTransport

HANDLER = PunctuationHandler(SentenceFinder(scripted(you=STOP), lookahead=2))
HEAVY = {"meta": {"padding": "x" * MAX_STATE_BYTES}}


def message(session="a", **fields):
    return Record("in", session.encode(), json.dumps({"session": session, **fields}).encode())


def chunk(seq, text, **fields):
    return message(seq=seq, text=text, more=True, **fields)


def served(records, broker=None, transport_type=MemoryTransport, max_batch=100):
    broker = broker or MemoryBroker()
    broker.write(records)
    transport = transport_type(broker, "in", "group", max_batch)
    Worker(HANDLER, "out", "dead", clock=lambda: 0).run(transport, transport.is_caught_up)
    return broker


def outputs(broker, *fields):
    answers = [unpack(record.value) for record in broker.topics["out"]]
    return [
        tuple(each.get(field) for field in fields) if fields else each["text"] for each in answers
    ]


def codes(broker):
    return [notes_on(letter)["code"] for letter in broker.topics["dead"]]


def states(broker):
    return {key: state for key, state in broker.states["group", "in"].items() if is_open(state)}


@st.composite
def traffic(draw):
    """Two sessions' messages of every sort, good and bad."""
    records = []
    for seq in range(draw(st.integers(0, 12))):
        session, text = draw(st.sampled_from("ab")), draw(st.sampled_from(["thank you", "so", ""]))
        cues = {
            "speaker": draw(st.sampled_from([None, "A", "B"])),
            "pause": draw(st.sampled_from([None, 0.6])),
        }
        good = chunk(seq, text, session=session, **cues)
        others = [
            message(session, seq=seq, text=text),
            message(session, flush=max(0, seq - 1)),
            chunk(seq, text, session=session, partial=True),
            chunk(0, text, session=session),
            chunk(seq, text, session=session, **HEAVY),
            replace(message(session, seq=seq, text=text), key=None),
            replace(good, value=b"{"),
        ]
        records.append(draw(st.just(good) | st.sampled_from(others)))
    return records


@given(traffic(), st.integers(2, 12))
def test_batching_changes_nothing(records, max_batch):
    batched, singly = served(records, max_batch=max_batch), served(records, max_batch=1)
    assert (batched.topics, batched.states) == (singly.topics, singly.states)


@given(traffic())
def test_partials_leave_no_trace(records):
    broker, without = served(records), served(r for r in records if b"partial" not in r.value)
    published = [each for each in broker.topics["out"] if "partial" not in unpack(each.value)]
    assert (published, states(broker)) == (without.topics["out"], states(without))


@given(traffic())
def test_each_word_is_published_or_held_unless_its_message_is_a_dead_letter(records):
    broker = served(record for record in records if b"partial" not in record.value)
    failed = {int(notes_on(letter)["offset"]) for letter in broker.topics["dead"]}
    taken = [unpack(each.value) for at, each in enumerate(broker.topics["in"]) if at not in failed]
    served(
        [message(key, flush=unpack(state)["seq"]) for key, state in states(broker).items()], broker
    )
    for session in "ab":
        said = " ".join(each.get("text", "") for each in taken if each["session"] == session)
        heard = " ".join(text for key, text in outputs(broker, "session", "text") if key == session)
        assert heard.lower().replace(".", "").split() == said.split()
    assert states(broker) == {}


def test_an_output_names_where_it_starts_and_has_the_meta_of_the_message_that_freed_it():
    last = message(seq=9, text="more", meta={"n": 9})
    broker = served([chunk(3, "thank you and"), chunk(5, "you once", meta={"n": 5}), last])
    assert outputs(broker, "seq", "column", "meta", "text") == [
        (3, 0, {"n": 5}, "Thank you."),
        (3, 2, {"n": 9}, "And you."),
        (5, 1, {"n": 9}, "Once more."),
    ]
    assert states(broker) == {}


def test_a_partial_covers_the_held_words_and_its_own():
    broker = served([chunk(0, "thank"), message(seq=1, text="you so", partial=True)])
    assert outputs(broker, "seq", "partial", "text") == [(0, True, "Thank you. So")]


def test_only_a_flush_of_the_last_seq_ends_a_stream():
    broker = served([message(flush=0), chunk(0, "good"), chunk(1, "day"), message(flush=0)])
    assert (outputs(broker), codes(broker)) == ([], [])
    served([message(flush=1), message(flush=1), message(seq=0, text="again")], broker)
    assert (outputs(broker), codes(broker), states(broker)) == (["Good day.", "Again."], [], {})


@pytest.mark.parametrize(
    ("bad", "code"),
    [
        pytest.param(chunk(1, "bad"), "out_of_order", id="the same seq"),
        pytest.param(message(seq=0, text="bad"), "out_of_order", id="an end with a lower seq"),
        pytest.param(chunk(1, "bad", partial=True), "out_of_order", id="a late partial"),
        pytest.param(replace(chunk(2, "bad"), key=b"b"), "invalid", id="another key"),
        pytest.param(replace(message(seq=2, text="bad"), key=None), "invalid", id="a keyless end"),
        pytest.param(message(seq=2, text="x" * 2_000), "invalid", id="an end that is invalid"),
        pytest.param(chunk(2, "bad", **HEAVY), "too_large", id="too much to hold"),
        pytest.param(
            message(seq=2, text="a", meta={"n": 2**70}), "invalid", id="an end unwritable"
        ),
    ],
)
def test_a_bad_message_loses_no_held_word(bad, code):
    broker = served([chunk(1, "good"), bad, message(seq=3, text="day")])
    assert (outputs(broker), codes(broker)) == (["Good day."], [code])


def test_a_transport_that_keeps_no_state_refuses_only_what_would_open_a_stream():
    class Stateless(MemoryTransport):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.states = None

    records = [chunk(0, "good"), message(flush=0), message(seq=1, text="day")]
    broker = served(records, transport_type=Stateless)
    assert (outputs(broker), codes(broker)) == (["Day."], ["unsupported"])
    assert "exactly-once" in notes_on(broker.topics["dead"][0])["reason"]


def test_a_successor_carries_on_from_the_last_commit():
    class CannotCommit(MemoryTransport):
        def commit(self, states):
            raise TransportError

    broker = served([chunk(0, "good")])
    with pytest.raises(TransportError):
        served([chunk(1, "day")], broker, CannotCommit)
    assert outputs(served([message(flush=1)], broker)) == ["Good day."]


def flushes(broker, *turns):
    """Run a worker that takes one message a turn. A turn is a time, and what arrives then."""
    script, now = list(turns), 0

    def until():
        nonlocal now
        if not script:
            return True
        now, *records = script.pop(0)
        broker.write(records)
        return False

    worker = Worker(HANDLER, "out", "dead", flush_after=5, clock=lambda: now)
    worker.run(MemoryTransport(broker, "in", "group", max_batch=1), until)
    requests = [unpack(record.value) for record in broker.topics["in"]]
    return [request["flush"] for request in requests if "flush" in request]


def test_an_idle_stream_is_flushed_through_the_input_topic_which_replays_alike():
    broker = MemoryBroker()
    assert flushes(broker, [0, chunk(7, "good day", meta={"n": 7})], [4], [5], [5]) == [7]
    assert (outputs(broker, "text", "meta"), states(broker)) == ([("Good day.", {"n": 7})], {})
    assert served(broker.topics["in"]).topics["out"] == broker.topics["out"]


@pytest.mark.parametrize("again", [chunk(0, "good"), chunk(1, "day")], ids=["first", "last"])
def test_a_chunk_that_is_sent_again_after_an_idle_flush_is_not_answered_twice(again):
    broker = MemoryBroker()
    flushes(broker, [0, chunk(0, "good"), chunk(1, "day")], [0], [5], [5], [6, again], [20], [20])
    assert (outputs(broker), codes(broker)) == (["Good day."], ["out_of_order"])
    assert served(broker.topics["in"]).topics == broker.topics


@pytest.mark.parametrize(
    "start",
    [
        pytest.param([message(seq=0, pause=0.1, more=True)], id="a pause"),
        pytest.param([message(seq=0, columns=[{"arcs": [["", 1.0]]}], more=True)], id="silence"),
        pytest.param([chunk(seq, "so") for seq in range(40)], id="long ago"),
    ],
)
def test_nor_is_it_wherever_the_sender_starts_again(start):
    broker, sent = MemoryBroker(), [*start, chunk(50, "good day")]
    flushes(broker, [0, *sent], *[[0]] * len(sent), [5], [5])
    once = outputs(broker)
    flushes(broker, [6, *sent], *[[6]] * len(sent), [20], [20])
    assert (outputs(broker), once[-1].lower().endswith("good day.")) == (once, True)


def test_new_speech_after_an_idle_flush_may_count_from_0_again():
    broker = MemoryBroker()
    flushes(broker, [0, chunk(0, "good day")], [5], [5], [6, chunk(0, "hello")], [20], [20])
    assert (outputs(broker), codes(broker)) == (["Good day.", "Hello."], [])


def test_an_ended_stream_keeps_no_words_and_is_forgotten_in_time():
    broker = MemoryBroker()
    flushes(broker, [0, chunk(0, "good day", meta={"who": "Bo"})], [5], [5], [60], [60])
    [left] = broker.states["group", "in"].values()
    assert (b"day" in left, b"Bo" in left) == (False, False)
    flushes(broker, [0], [REMEMBER_SECONDS], [REMEMBER_SECONDS])
    assert (broker.states["group", "in"], outputs(broker)) == ({}, ["Good day."])


@pytest.mark.parametrize("encoding", ["msgpack", "json"])
@pytest.mark.parametrize("ended", [False, True])
def test_an_ended_state_is_told_without_decoding(encoding, ended):
    fields = {"meta": {"ended": True}, "recent": [7], "input_lost": True, "ended": ended}
    state = StreamState(session="a", seq=0, held=Held(), **fields)
    assert is_open(encode(state, encoding)) != ended


def retried(record):
    return replace(record, headers=((RETRY_OF, b"0:0"),))


def test_a_retried_chunk_is_answered_by_itself_and_opens_no_stream():
    broker = served([retried(chunk(7, "late words")), chunk(0, "good"), message(seq=1, text="day")])
    assert (outputs(broker), codes(broker)) == (["Late words.", "Good day."], [])


@pytest.mark.parametrize("seq", [0, 9])
def test_a_retry_leaves_an_open_stream_as_it_is(seq):
    stale = [message(seq=seq, text="late"), message(flush=1), chunk(seq, "la", partial=True)]
    broker = served([chunk(1, "good"), *map(retried, stale), message(seq=2, text="day")])
    assert (outputs(broker), codes(broker)) == (["Late.", "Good day."], [])


def test_a_retried_message_has_a_lone_messages_limit_while_a_stream_is_open():
    broker = served([chunk(1, "good"), retried(message(seq=0, text="so " * 600))])
    assert (len(outputs(broker)), codes(broker)) == (1, [])


def test_a_speaker_who_sends_partials_is_not_idle():
    turns = [0, chunk(0, "good")], [4, chunk(1, "da", partial=True)], [8]
    assert flushes(MemoryBroker(), *turns) == []


def test_a_recogniser_that_counts_from_0_again_is_not_refused_for_ever():
    broker = MemoryBroker()
    turns = [0, chunk(900, "good")], [3, chunk(0, "a")], [6, chunk(1, "b")], [6]
    assert flushes(broker, *turns, [9, message(seq=2, text="day")]) == [900]
    assert (outputs(broker), codes(broker)) == (["Good.", "Day."], ["out_of_order"] * 2)


def test_a_worker_that_is_behind_flushes_nothing():
    turns = [0, chunk(0, "good")], [60, message("b", text="hello"), chunk(1, "day")], [60]
    assert flushes(MemoryBroker(), *turns) == []


def test_a_stream_that_another_worker_left_open_is_freed():
    broker = served([chunk(0, "good day")])
    assert flushes(broker, [100], [105], [105]) == [0]
    assert (outputs(broker), states(broker)) == (["Good day."], {})


@pytest.mark.parametrize(
    "empty", [{"text": " ", "partial": True}, {"columns": []}, {"pause": 0.1}], ids=str
)
def test_messages_without_words_do_not_keep_a_stream_open(empty):
    broker = MemoryBroker()
    later = ([at, message(seq=at, more=True, **empty)] for at in (2, 4, 6))
    assert len(flushes(broker, [0, chunk(0, "good")], *later, [6])) == 1
    assert (outputs(broker)[-1], states(broker)) == ("Good.", {})


def test_a_pause_or_a_new_speaker_frees_a_sentence_with_its_times_and_speaker():
    timed = [{"arcs": [["thank", 1.0]], "start": 1.0}, {"arcs": [["you", 1.0]], "end": 2.0}]
    broker = served([message(seq=0, columns=timed, speaker=7, more=True)])
    assert outputs(broker) == []
    later = [chunk(2, "and you", speaker="B"), chunk(3, "so", speaker="C")]
    served([message(seq=1, pause=0.5, more=True), *later], broker)
    assert outputs(broker, "text", "speaker", "start", "end") == [
        ("Thank you.", "7", 1.0, 2.0),
        ("And you.", "B", None, None),
    ]


def test_a_stream_remembers_that_its_language_is_not_the_models():
    warnings, streams = [], Streams({})
    finder = SentenceFinder(replace(scripted(you=STOP), language="en"))
    handler = PunctuationHandler(finder, warnings.append)
    first = NetworkRequest(session="a", text="guten tag", more=True, language="de-AT")
    assert handler.answer([first], streams) == [[]]
    [[answer]] = handler.answer([NetworkRequest(session="a", flush=0)], streams)
    assert answer.text == "guten tag"
    assert ["'de-AT'" in warning for warning in warnings] == [True]


@pytest.mark.parametrize(
    ("entries", "hours"),
    [
        pytest.param(["so"] * 12 + ["you"], 10, id="sentences", marks=pytest.mark.slow),
        pytest.param(["so"], 1, id="no sentence ends"),
        pytest.param([""], 1, id="no word"),
    ],
)
def test_the_state_stays_small_however_long_the_stream(entries, hours):
    broker, rng = MemoryBroker(), random.Random(0)
    for seq in range(hours * 180):  # 150 words a minute, 50 to a message
        columns = [{"arcs": [[entry, 1.0]]} for entry in rng.choices(entries, k=50)]
        served([message(seq=seq, columns=columns, more=True)], broker)
        assert len(states(broker)["a"]) < 3_000
    assert codes(broker) == []


@pytest.mark.parametrize(
    ("words", "rest", "text"),
    [
        ("We are done. Go", {"last_words": ["it", "is", "late"]}, "We are done. Go home."),
        ("jobs and a", {"last_words": ["talk", "about"], "mid_sentence": True}, "jobs and a home."),
    ],
)
def test_a_state_of_the_first_release_goes_on_with_times_and_speakers(words, rest, text):
    columns = [{"arcs": [[word, 1.0]]} for word in words.split()]
    held = {"columns": columns, "origins": [[0, at] for at in range(len(columns))], **rest}
    streams = Streams({"a": json.dumps({"v": 1, "session": "a", "seq": 0, "held": held}).encode()})
    last = {"arcs": [["home", 1.0]], "start": 8.0, "end": 8.5}
    request = NetworkRequest(session="a", seq=1, columns=[last], speaker="A")
    [[answer]] = HANDLER.answer([request], streams)
    assert (answer.text, answer.end) == (text, 8.5)


def test_a_state_is_plain_data_with_a_format_version():
    [stored] = states(served([chunk(4, "thank you and so")])).values()
    columns = [{"arcs": [["and", 1.0]]}, {"arcs": [["so", 1.0]]}]
    held = {"columns": columns, "origins": [[4, 2], [4, 3]], "last_words": ["thank", "you"]}
    held["position"] = 2
    assert unpack(stored) == {"v": 1, "session": "a", "seq": 4, "held": held, "recent": [ANY]}
    assert decode(StreamState, stored).flush().flush == 4
