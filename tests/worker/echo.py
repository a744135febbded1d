"""A handler that does what a message's text tells it to."""

import json

from sayline.worker.transport import Record
from sayline_schemas.codec import encode, validate
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Response, TurnMessage
from sayline_schemas.streams import Held, StreamState


class Say(TurnMessage):
    text: str


class Echo:
    request_type = Say
    models = ("echo",)

    def __init__(self):
        self.batches = []

    def check(self, request, streams):
        return not request.text.startswith("heavy")

    def answer(self, requests, streams):
        self.batches.append([request.turn for request in requests])
        for request in requests:
            if request.text.startswith("refuse"):
                raise InputError(f"will not say {request.text}")
            if request.text.startswith("crash"):
                raise RuntimeError(request.text)
            text = request.text * 1_000_000 if request.text == "swell" else request.text
            yield [Response(session=request.session, turn=request.turn, text=text)]

    def answer_failure(self, fields, failure):
        turn = validate(TurnMessage, fields)
        return [Response(session=turn.session, turn=turn.turn, meta=turn.meta, error=failure)]


def say(turn, text="hello", topic="in", **fields):
    value = json.dumps({"session": "call", "turn": turn, "text": text, **fields})
    return Record(topic, b"call", value.encode())


def state(session, seq):
    return encode(StreamState(session=session, seq=seq, held=Held()))
