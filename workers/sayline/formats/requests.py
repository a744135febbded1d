"""The network that a request stands for, and who said it when."""

from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter

from sayline.formats.nbest import align
from sayline.formats.text import columns_of
from sayline_schemas.messages import NetworkRequest
from sayline_schemas.networks import Column


def network_of(request: NetworkRequest) -> tuple[Column, ...]:
    """Its columns, or those of its text or n-best list, with its speaker. A flush has none."""
    if request.text is not None:
        return spoken_by(request.speaker, columns_of(request.text))
    if request.nbest is not None:
        return spoken_by(request.speaker, align(request.nbest))
    return spoken_by(request.speaker, request.columns or ())


def count_words(request: NetworkRequest) -> int:
    """Count the words of its text, its longest hypothesis or its best path, with little work."""
    if request.columns:
        return sum(bool(max(column.arcs, key=itemgetter(1))[0]) for column in request.columns)
    texts = [each.text for each in request.nbest] if request.nbest else [request.text or ""]
    return max(len(text.split()) for text in texts)


def spoken_by(speaker: str | None, columns: Sequence[Column]) -> tuple[Column, ...]:
    """Give a speaker the columns that name none."""
    if speaker is None:
        return tuple(columns)
    return tuple(each if each.speaker else replace(each, speaker=speaker) for each in columns)


def speaker_of(columns: Sequence[Column]) -> str | None:
    """Return who speaks, if the columns name one speaker."""
    speakers = {column.speaker for column in columns if column.speaker}
    return speakers.pop() if len(speakers) == 1 else None


def start_of(columns: Sequence[Column]) -> float | None:
    return min((column.start for column in columns if column.start is not None), default=None)


def end_of(columns: Sequence[Column]) -> float | None:
    return max((column.end for column in columns if column.end is not None), default=None)
