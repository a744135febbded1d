"""W3C trace context, carried from a request to its answers and its log lines."""

import re

from sayline.worker.transport import Headers, Record

_TRACEPARENT = re.compile(rb"[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}")
_MAX_TRACESTATE = 512  # all that the standard asks a service to pass on


def trace_headers(record: Record) -> Headers:
    """A record's `traceparent` if it is well formed, and with it any `tracestate`."""
    if not record.headers:
        return ()
    headers = dict(record.headers)
    parent, state = headers.get("traceparent", b""), headers.get("tracestate", b"")
    if not _TRACEPARENT.fullmatch(parent):
        return ()
    if not 0 < len(state) <= _MAX_TRACESTATE:
        return (("traceparent", parent),)
    return ("traceparent", parent), ("tracestate", state)


def trace_fields(record: Record) -> dict[str, str]:
    """The same for a log line, less the `tracestate`, which is free text."""
    return {name: value.decode() for name, value in trace_headers(record)[:1]}
