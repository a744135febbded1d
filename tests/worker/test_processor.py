"""The processor by itself, with no records, topics or dead letters."""

import json

import pytest

from sayline import Punctuator
from sayline.punctuation.stream import SentenceFinder
from sayline.worker.processor import Incoming, Processor, Streams
from sayline.worker.punctuation import PunctuationHandler
from sayline_schemas.codec import unpack
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest
from tests.punctuation.test_tagger import SPEECH
from tests.worker.test_streams import HANDLER, HEAVY


def steps(messages, streams, handler=HANDLER):
    incoming = (Incoming(json.dumps({"session": "a", **each}).encode()) for each in messages)
    return Processor(handler, "json").process(incoming, streams)


def outcomes(*messages, streams=None, handler=HANDLER):
    return [each for step in steps(messages, streams or Streams({}), handler) for each in step]


def chunk(session, seq, text, **fields):
    return {"session": session, "seq": seq, "text": text, "more": True, **fields}


def test_a_failed_punctuation_request_has_an_error_for_its_caller_and_spares_the_others():
    first, failed, last = outcomes({"text": "so"}, {"text": "so " * 10_001}, {"text": "then"})
    assert (failed.failure.code, "10,000 words" in failed.failure.message) == ("too_large", True)
    assert [unpack(each.encoded[0])["text"] for each in (first, last)] == ["So.", "Then."]


def test_a_stream_needs_no_key():
    held, ended = outcomes({"text": "good", "more": True}, {"seq": 1, "text": "day"})
    assert (held.name, [each.text for each in ended.answers]) == ("held", ["Good day."])


def test_a_decoded_request_that_fails_leaves_its_stream_as_it_was():
    processor, streams = Processor(HANDLER), Streams({})
    processor.answer(NetworkRequest(session="a", text="good", more=True), streams)
    before = dict(streams.changes)
    with pytest.raises(InputError, match="would hold over"):
        processor.answer(NetworkRequest(session="a", seq=1, text="x", more=True, **HEAVY), streams)
    assert streams.changes == before


def test_chunks_of_many_sessions_give_the_bytes_that_they_give_one_by_one():
    handler, words = PunctuationHandler(SentenceFinder(Punctuator.load())), SPEECH.split() * 2
    messages = [
        chunk(f"call-{call}", seq, " ".join(words[call + 3 * seq :][:3]))
        for seq in range(8)
        for call in range(40)
    ]
    together, alone = Streams({}), Streams({})
    batches = list(steps(messages, together, handler))
    expected = [outcomes(each, streams=alone, handler=handler)[0].encoded for each in messages]
    assert list(map(len, batches)) == [40] * 8
    assert [each.encoded for batch in batches for each in batch] == expected
    assert any(expected)
    assert together.changes == alone.changes


def test_a_chunk_that_fails_spares_the_chunks_that_are_answered_with_it():
    streams = Streams({})
    outcomes(*(chunk(session, 5, "thank") for session in "abc"), streams=streams)
    before = streams.changes["b"]
    messages = [chunk("a", 6, "you and so"), chunk("b", 5, "you"), chunk("c", 6, "you and so")]
    [step] = steps(messages, streams)
    assert [each.name for each in step] == ["answered", "out_of_order", "answered"]
    assert streams.changes["b"] == before


def test_a_caller_that_stops_leaves_the_next_chunk_of_a_session_unanswered():
    streams = Streams({})
    step = next(steps([chunk("a", 0, "so"), chunk("b", 0, "so"), chunk("a", 1, "then")], streams))
    assert (len(step), streams.get("a").seq) == (2, 0)


def test_a_caller_may_stop_after_each_hundred_light_messages():
    messages = [chunk(f"call-{number}", 0, "so") for number in range(250)]
    assert list(map(len, steps(messages, Streams({})))) == [100, 100, 50]


@pytest.mark.parametrize(
    ("earlier", "fields"),
    [
        ({"text": "so"}, {"text": "so " * 6}),
        ({"text": "so"}, {"text": None, "nbest": [{"text": "so"}]}),
        ({"text": "so"}, {"meta": {"padding": "x" * 1_000}}),
        ({"text": "so", "meta": {"padding": "x" * 20_000}}, {}),
        ({"text": "so", "meta": {"costly to decode": [{}] * 1_000}}, {}),
        ({"text": "Marks may follow"}, {}),
        ({"text": "it has. its own marks"}, {}),
    ],
)
def test_a_chunk_that_may_be_much_work_lets_the_caller_stop_after_it(earlier, fields):
    streams = Streams({})
    outcomes(chunk("a", 0, "") | earlier, streams=streams)
    messages = [chunk("a", 1, "so") | fields, chunk("b", 0, "so")]
    assert list(map(len, steps(messages, streams))) == [1, 1]
