"""Making small recordings."""

from sayline.replay.recording import saving
from sayline.replay.run import replay
from sayline.worker.transport import Received, Record
from sayline_schemas.codec import pack
from tests.replays import default_handlers


def entry(topic, time=0, session="call", **fields):
    return Received(
        Record(topic, session.encode(), pack({"session": session, **fields})), 0, 0, time
    )


def act(turn, text="?request(area)", time=0, **fields):
    return entry("dialogue.acts", time, turn=turn, act=text, **fields)


def heard(seq, text, time=0, **fields):
    return entry("asr.networks", time, seq=seq, text=text, **fields)


def answered(requests, **handlers):
    return list(replay(requests, default_handlers() | handlers))


def saved(entries, path):
    list(saving(entries, path))
    return path
