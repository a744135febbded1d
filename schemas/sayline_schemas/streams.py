"""What is stored of an open stream. It holds no mark or score, so it outlives a change of model."""

from pydantic import BaseModel, ConfigDict

from sayline_schemas.messages import Count, Language, Message, NetworkRequest
from sayline_schemas.networks import Column, Pause, Seconds, Speaker

Cues = tuple[Seconds | None, Seconds | None, Speaker | None, Pause | None]
"""A word's start, end and speaker, and the pause that was reported after it."""


class Held(BaseModel):
    """The columns that are not yet published, and what came just before them."""

    model_config = ConfigDict(frozen=True)

    columns: tuple[Column, ...] = ()
    origins: tuple[tuple[Count, Count], ...] = ()  # each column's `seq`, and its place there
    pauses: tuple[tuple[Count, Pause], ...] = ()  # as reported, each after the held word numbered
    last_words: tuple[str, ...] = ()
    last_cues: tuple[Cues, ...] = ()  # one for each of the last words, or none
    mid_sentence: bool = False  # the last output stopped at the maximum length
    trust: Count = 0  # for how many more words the input is left to place its own marks
    capitals_only: bool = False  # nothing published has come with lower case
    input_mid_sentence: bool = False  # by the marks that were dropped from it, to be replaced
    position: Count = 0  # how many words were published, which places the model's windows
    may_end: tuple[tuple[Count, bool], ...] = ()  # by a window, after the held word numbered


class Retried(NetworkRequest):
    """A dead letter's message, sent again. Its stream has gone on without it."""


class IdleFlush(NetworkRequest):
    """A flush that a worker wrote. The sender does not know of it, and may repeat a message."""


class StreamState(Message):
    """A stream. `seq` and `meta` are those of its last message, and `language` the last named.

    One that was ended for being idle is kept for a while, without words, to tell repeats by.
    """

    seq: Count
    held: Held
    language: Language | None = None
    spoke_at: Count | None = None  # the `seq` of the last words, if later messages had none
    recent: tuple[Count, ...] = ()  # the CRC-32 of each of the last messages with words
    input_lost: bool = False  # messages after `seq` were deleted before they could be read
    ended: bool = False  # it stays the last field, where `is_open` looks for it

    @property
    def last_spoken(self) -> int:
        return self.seq if self.spoke_at is None else self.spoke_at

    def flush(self) -> NetworkRequest:
        """The message that ends the stream, unless more speech gets there first."""
        return NetworkRequest(session=self.session, flush=self.seq)


def is_open(state: bytes) -> bool:
    """Whether an encoded state is not `ended`. To decode every state would take too long."""
    return not state.endswith((b"\xa5ended\xc3", b'"ended":true}'))
