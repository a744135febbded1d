"""The processor by itself, with no records, topics or dead letters."""

import json

import pytest

from sayline.worker.processor import Incoming, Processor, Streams
from sayline_schemas.codec import unpack
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest
from tests.worker.test_streams import HANDLER, HEAVY


def outcomes(*messages, streams=None):
    incoming = (Incoming(json.dumps({"session": "a", **each}).encode()) for each in messages)
    steps = Processor(HANDLER, "json").process(incoming, streams or Streams({}))
    return [outcome for step in steps for outcome in step]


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
