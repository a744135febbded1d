import json

import pytest

from sayline.punctuation.punctuator import Punctuator
from sayline.worker.processor import Streams
from sayline.worker.punctuation import PunctuationHandler
from sayline.worker.settings import HandlerSettings
from sayline.worker.transport import Record
from sayline_schemas.codec import decode
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork
from tests.replays import topics_after


def topics_for(*messages):
    values = [json.dumps({"session": "talk"} | message).encode() for message in messages]
    return topics_after(Record("asr.networks", None, value) for value in values)


def test_the_answer_is_the_punctuators_under_the_requests_identity():
    punctuator = Punctuator.load("english")
    expected = punctuator.punctuate("any comments")
    [record] = topics_for({"seq": 4, "text": "any comments", "meta": {}})["translation.networks"]
    assert decode(PunctuatedNetwork, record.value) == PunctuatedNetwork(
        session="talk",
        seq=4,
        column=0,
        meta={},
        model=punctuator.id,
        text=expected.text,
        columns=expected.columns,
    )


def test_min_probability_reaches_the_model():
    def columns(min_probability):
        handler = PunctuationHandler.load(HandlerSettings(("english",), min_probability))
        request = NetworkRequest(session="s", text="well i think so thank you")
        [[answer]] = handler.answer([request], Streams(None))
        return len(answer.columns)

    assert columns(0.9) < columns(0.0001)


def test_two_models_are_refused():
    with pytest.raises(InputError, match="one model"):
        PunctuationHandler.load(HandlerSettings(("english", "english-ngram")))
