"""What the worker loop needs of a kind of worker."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol, TypeVar

from sayline_schemas.errors import InputError
from sayline_schemas.messages import Failure, Message

Request = TypeVar("Request", bound=Message)


class RefusedError(InputError):
    """Bad input with a failure code of its own. Any other `InputError` has the code `invalid`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Handler(Protocol[Request]):
    """An adapter from messages to an engine."""

    @property
    def request_type(self) -> type[Request]:
        """What the input topic holds."""

    @property
    def models(self) -> Sequence[str]:
        """The ids of the models that answer."""

    def answer(self, requests: Sequence[Request]) -> Iterable[Message]:
        """Answer a batch in order, or raise if any request fails.

        It must have no side effect: after a failure it is asked again, a request at a time.
        """

    def answer_failure(self, fields: dict[str, Any], failure: Failure) -> Iterable[Message]:
        """Tell whoever waits on a failed request; raise `InputError` if it names nobody."""
