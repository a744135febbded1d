"""What is stored of an open stream. It holds no score, so it outlives a change of model."""

from pydantic import BaseModel, ConfigDict

from sayline_schemas.messages import Count, Message, NetworkRequest
from sayline_schemas.networks import Column


class Held(BaseModel):
    """The columns that are not yet published, and what came just before them."""

    model_config = ConfigDict(frozen=True)

    columns: tuple[Column, ...] = ()
    origins: tuple[tuple[Count, Count], ...] = ()  # each column's `seq`, and its place there
    last_words: tuple[str, ...] = ()
    mid_sentence: bool = False  # the last output stopped at the maximum length


class StreamState(Message):
    """An open stream. `seq` and `meta` are those of its last message."""

    seq: Count
    held: Held

    def flush(self) -> NetworkRequest:
        """The message that ends the stream, unless more speech gets there first."""
        return NetworkRequest(session=self.session, flush=self.seq)
