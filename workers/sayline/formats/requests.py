"""What a request holds: its network, who said it and when, and its language."""

import re
from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter

from sayline.formats.nbest import align
from sayline.formats.text import columns_of
from sayline_schemas.messages import NetworkRequest
from sayline_schemas.networks import Column

# Whisper's service gives names where all the others give codes.
_CODES = {
    "arabic": "ar",
    "chinese": "zh",
    "dutch": "nl",
    "eng": "en",
    "english": "en",
    "french": "fr",
    "german": "de",
    "hindi": "hi",
    "italian": "it",
    "japanese": "ja",
    "korean": "ko",
    "polish": "pl",
    "portuguese": "pt",
    "russian": "ru",
    "spanish": "es",
    "swedish": "sv",
    "turkish": "tr",
    "ukrainian": "uk",
}
_NOT_STATED = frozenset({"", "auto", "mul", "multi", "und", "unknown"})


def network_of(request: NetworkRequest) -> tuple[Column, ...]:
    """Return a request's network, made from its text, n-best list or columns. A flush has none."""
    if request.text is not None:
        return spoken_by(request.speaker, columns_of(request.text))
    if request.nbest is not None:
        return spoken_by(request.speaker, align(request.nbest))
    return spoken_by(request.speaker, request.columns or ())


def count_words(request: NetworkRequest) -> int:
    """Count the words of a request's text, longest hypothesis or consensus, without aligning."""
    if request.columns:
        return sum(bool(max(column.arcs, key=itemgetter(1))[0]) for column in request.columns)
    texts = [each.text for each in request.nbest] if request.nbest else [request.text or ""]
    return max(len(text.split()) for text in texts)


def spoken_by(speaker: str | None, columns: Sequence[Column]) -> tuple[Column, ...]:
    """Return the columns, with `speaker` on each that names no speaker."""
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


def same_language(first: str, second: str) -> bool:
    """Compare two languages, such as `en-GB` and `english`. One that is not stated matches any."""
    codes = {_code(first), _code(second)}
    return len(codes - _NOT_STATED) < 2


def _code(language: str) -> str:
    name = re.split("[-_]", language.strip().lower())[0]
    return _CODES.get(name, name)
