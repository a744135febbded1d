"""Cutting a long segment, such as a whole call, into messages that a worker's stream takes."""

from collections.abc import Iterator

from sayline.formats.requests import count_words, network_of
from sayline.worker.punctuation_speech_limits import MAX_CHUNK_WORDS
from sayline_schemas.messages import NetworkRequest


def chunks_of(segment: NetworkRequest) -> Iterator[NetworkRequest]:
    """Yield the pieces, which all have the segment's `seq`. Only the last has its pause."""
    if max(len(segment.columns or ()), count_words(segment)) <= MAX_CHUNK_WORDS:
        yield segment
        return
    columns = network_of(segment)
    for start in range(0, len(columns), MAX_CHUNK_WORDS):
        end = start + MAX_CHUNK_WORDS
        pause = segment.pause if end >= len(columns) else None
        update = {"columns": columns[start:end], "text": None, "nbest": None, "pause": pause}
        yield segment.model_copy(update=update)
