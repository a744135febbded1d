"""What the worker loop needs of a kind of worker."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol, TypeVar

from sayline.worker.processor_streams import Streams
from sayline_schemas.messages import Failure, Message

Request = TypeVar("Request", bound=Message)


class Handler(Protocol[Request]):
    """An adapter from messages to an engine."""

    @property
    def request_type(self) -> type[Request]:
        """What the input topic holds."""

    @property
    def models(self) -> Sequence[str]:
        """The ids of the models that answer."""

    def check(self, request: Request, streams: Streams) -> bool:
        """Raise if the request is over a limit, and tell whether it is light. Do none of the work.

        Light requests reach `answer` together, so a hundred must cost little, and none may change
        a stream. Any other comes by itself, and the batch may end after it.
        """

    def answer(self, requests: Sequence[Request], streams: Streams) -> Iterable[Sequence[Message]]:
        """Give each request its answers, in order, or raise if any request fails.

        It must change nothing but `streams`: after a failure that is undone, and it is asked
        again, a request at a time.
        """

    def answer_failure(self, fields: dict[str, Any], failure: Failure) -> Iterable[Message]:
        """Tell whoever waits on a failed request; raise `InputError` if it names nobody."""
