"""What is stored of an open stream. It holds no score, so it outlives a change of model."""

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


class StreamState(Message):
    """An open stream. `seq` and `meta` are those of its last message, `language` the last named."""

    seq: Count
    held: Held
    language: Language | None = None
    spoke_at: Count | None = None  # the `seq` of the last words, if later messages had none

    @property
    def last_spoken(self) -> int:
        return self.seq if self.spoke_at is None else self.spoke_at

    def flush(self) -> NetworkRequest:
        """The message that ends the stream, unless more speech gets there first."""
        return NetworkRequest(session=self.session, flush=self.seq)
