"""Keeping the sessions that fit, and writing them into the page with its style and scripts."""

import json
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from string import Template

from sayline.replay.compare import Session
from sayline.replay.compare_summary import Summary
from sayline.replay.report_views import session_view, summary_view
from sayline_schemas.errors import InputError

MAX_BYTES = 50_000_000
"""Of sessions, in memory and on the page."""

_SCRIPTS = ("elements.js", "sausage.js", "timeline.js", "summary.js", "page.js")


class Report:
    """`names` are those of recordings A and B, or of a lone one."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._kept: list[str] = []
        self._unchanged: list[int] = []  # places in `_kept`
        self._free = MAX_BYTES
        self._unchanged_bytes = 0

    def add(self, session: Session) -> None:
        """Keep a session if it fits. A changed one may take the room of unchanged ones."""
        changed = any(turn.changes for turn in session.turns)
        data = _json(session_view(session))
        if len(data) > self._free + (self._unchanged_bytes if changed else 0):
            return
        while len(data) > self._free:
            self._drop_unchanged()
        if not changed:
            self._unchanged.append(len(self._kept))
            self._unchanged_bytes += len(data)
        self._kept.append(data)
        self._free -= len(data)

    def write(self, path: Path, summary: Summary) -> None:
        style, script = _asset("page.css"), "\n".join(map(_asset, _SCRIPTS))
        page = Template(_asset("page.html")).substitute(
            style=style,
            style_hash=_hash(style),
            script=script,
            script_hash=_hash(script),
            summary=_json(summary_view(summary, self._names) | {"maxBytes": MAX_BYTES}),
            sessions=",\n".join(self._kept),
        )
        try:
            path.write_text(page, encoding="utf-8")
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; give --report another file") from None

    def _drop_unchanged(self) -> None:
        """The last one, so that the others keep their places."""
        size = len(self._kept.pop(self._unchanged.pop()))
        self._free += size
        self._unchanged_bytes -= size


def _json(view: object) -> str:
    """ASCII without a `<`, so that no text can end the element that holds it."""
    return json.dumps(view, separators=(",", ":")).replace("<", r"\u003c")


def _asset(name: str) -> str:
    return files(__package__).joinpath("page", name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    """How the page's security policy names the one style and the one script that it allows."""
    return f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}"
