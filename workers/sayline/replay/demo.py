"""The bundled call and speech. They are made up, and so are their probabilities."""

from dataclasses import dataclass
from pathlib import Path

from sayline.replay.recording import read_recording
from sayline.replay.run import replay
from sayline.worker.handlers import KINDS, load_handlers
from sayline.worker.settings import HandlerSettings
from sayline_schemas.codec import decode
from sayline_schemas.messages import ActRequest, NetworkRequest, PunctuatedNetwork, Response

RECORDING = Path(__file__).with_name("demo.jsonl")


@dataclass(frozen=True)
class Said:
    """A system's turn: the act, and its sentence."""

    request: ActRequest
    answer: Response


@dataclass(frozen=True)
class Heard:
    """A recogniser's network, and the answers that follow it. In a stream, any number may."""

    request: NetworkRequest
    answers: list[PunctuatedNetwork]


def play() -> list[Said | Heard]:
    """Replay the recording, and pair each request with the answers that follow it."""
    handlers = load_handlers(dict.fromkeys(KINDS, HandlerSettings(models=())))
    records = (entry.record for entry in replay(read_recording(RECORDING), handlers))
    turns: list[Said | Heard] = []
    for record in records:
        if record.topic == KINDS["nlg"].input_topic:
            turns.append(
                Said(decode(ActRequest, record.value), decode(Response, next(records).value))
            )
        elif record.topic == KINDS["punctuation"].input_topic:
            turns.append(heard := Heard(decode(NetworkRequest, record.value), []))
        else:
            heard.answers.append(decode(PunctuatedNetwork, record.value))
    return turns
