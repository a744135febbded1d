"""The bundled call and speech. They are made up, and so are their probabilities."""

from dataclasses import dataclass
from pathlib import Path

from sayline.files import read_lines
from sayline.handlers.kinds import KINDS
from sayline.replay.in_process import replay
from sayline.runtime.transport import record_of
from sayline_schemas.codec import decode, unpack, validate
from sayline_schemas.messages import ActRequest, NetworkRequest, PunctuatedNetwork, Response

_MESSAGES = Path(__file__).with_name("demo.jsonl")


@dataclass(frozen=True)
class Said:
    """A system's turn: the act, and its sentence."""

    request: ActRequest
    answer: Response


@dataclass(frozen=True)
class Heard:
    """A recogniser's network, and the answers that it set free: any number, in a stream."""

    request: NetworkRequest
    answers: tuple[PunctuatedNetwork, ...]


def play() -> list[Said | Heard]:
    """Send the messages through both workers, and pair each with its answers."""
    nlg, punctuation = KINDS["nlg"], KINDS["punctuation"]
    messages = [
        unpack(line.encode()) | {"meta": {"line": number}}
        for number, line in enumerate(read_lines(_MESSAGES))
    ]
    requests: list[ActRequest | NetworkRequest] = [
        validate(ActRequest, fields) if "act" in fields else validate(NetworkRequest, fields)
        for fields in messages
    ]
    broker = replay(
        record_of(request, (nlg if isinstance(request, ActRequest) else punctuation).input_topic)
        for request in requests
    )
    responses = iter(broker.topics[nlg.output_topic])
    networks = [
        decode(PunctuatedNetwork, record.value)
        for record in broker.topics[punctuation.output_topic]
    ]
    return [
        Said(request, decode(Response, next(responses).value))
        if isinstance(request, ActRequest)
        else Heard(request, tuple(each for each in networks if each.meta == request.meta))
        for request in requests
    ]
