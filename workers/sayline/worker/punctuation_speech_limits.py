"""How much speech a worker takes in one message. The library and the commands take more."""

from itertools import groupby

from sayline.formats.requests import count_words
from sayline.worker.transport_refusal import RefusedError
from sayline_schemas.codec import pack
from sayline_schemas.messages import NetworkRequest

MAX_LONE_WORDS = 10_000
"""An hour of speech, and about what fits in one answer."""

MAX_CHUNK_WORDS = 500
"""Three minutes of a stream, where each word may have its whole sentence read again."""

MAX_META_BYTES = 4_000_000
"""Of all the copies of a message's `meta`: each of its answers has one."""

_LIGHT_WORDS = 50


def check_lone(request: NetworkRequest) -> bool:
    """Refuse a message outside a stream that is over a limit. Tell whether it is light."""
    words = _checked_words(request, MAX_LONE_WORDS, "a message")
    if request.meta:
        turns = groupby(column.speaker for column in request.columns or ())
        _check_meta(request, answers=sum(1 for _ in turns))
    return max(words, 1) * len(request.nbest or [None]) <= _LIGHT_WORDS


def check_chunk(request: NetworkRequest, most_held: int) -> None:
    """Refuse a stream's message that is over a limit. Each word, new or held, may be a sentence."""
    words = _checked_words(request, MAX_CHUNK_WORDS, "a stream's message")
    _check_meta(request, answers=words + most_held)


def _checked_words(request: NetworkRequest, limit: int, what: str) -> int:
    if (words := count_words(request)) > limit:
        raise RefusedError(
            "too_large", f"over {limit:,} words in {what}; send a stream of shorter messages"
        )
    return words


def _check_meta(request: NetworkRequest, answers: int) -> None:
    if request.meta and answers > 1 and answers * len(pack(request.meta, "json")) > MAX_META_BYTES:
        raise RefusedError(
            "too_large",
            f"meta: on each of up to {answers:,} answers, it would come to over "
            f"{MAX_META_BYTES:,} bytes; cut it down",
        )
