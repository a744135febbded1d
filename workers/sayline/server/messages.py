"""How messages over HTTP differ from those on the topics: fields to leave out, and failures."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import BaseModel
from starlette.responses import Response

from sayline.worker.processor import RefusedError
from sayline_schemas.codec import pack, unpack
from sayline_schemas.messages import Failure

JSON = "application/json"

LONE_SESSION = "http"
"""The session of a request that names none."""

STATUSES = {
    "invalid": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "timeout": 408,
    "too_large": 413,
    "unknown_domain": 422,
    "unsupported": 422,
    "internal": 500,
}
"""The HTTP status for each failure code."""


class Refusal(BaseModel):
    """Why a request has no answer. A failed act's response has its `session` and `turn` too."""

    error: Failure


class Posted(NamedTuple):
    """A message as a worker would get it, and its fields, which are not validated yet."""

    payload: bytes
    fields: dict[str, Any]

    @classmethod
    def read(cls, payload: bytes) -> "Posted":
        """Read a message, or raise `InputError` unless it is a JSON object."""
        with suppress(UnicodeDecodeError):
            if payload.decode("utf-8-sig").lstrip().startswith("{"):
                return cls(payload, unpack(payload))
        raise RefusedError("invalid", "not a JSON object in UTF-8")

    def with_defaults(self, defaults: Mapping[str, object]) -> "Posted":
        """Return the message with these fields added, where it does not have them."""
        if defaults.keys() <= self.fields.keys():
            return self
        fields = {**defaults, **self.fields}
        # Unlike `pack`, this writes whatever was read, so that the processor finds any fault.
        text = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
        return Posted(text.encode(errors="surrogatepass"), fields)


def refusal_of(failure: Failure) -> bytes:
    """Return the JSON that tells a client of a failure."""
    return pack({"error": failure}, "json")


def failure_response(failure: Failure, body: bytes | None = None) -> Response:
    """Return the HTTP response for a failure. `body` is the handler's error answer, if any."""
    headers = {"WWW-Authenticate": "Bearer"} if failure.code == "unauthorized" else None
    return Response(body or refusal_of(failure), STATUSES.get(failure.code, 400), headers, JSON)
