"""`sayline serve`: the handlers over HTTP and WebSocket, in one process."""

import os
import re
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from sayline.cli.options import HandlerOptions, setting, with_groups
from sayline.cli.replay import ModelOptions
from sayline.cli.running import catch_stop_signals
from sayline.cli.worker import LogLevel
from sayline.files import read_lines
from sayline.worker.settings import DEFAULT_FLUSH_AFTER
from sayline_schemas.errors import InputError

DEFAULT_MAX_STREAMS = 500
"""Each takes a file descriptor, and many systems give a process only 1,024."""


@with_groups
def serve(
    models: ModelOptions,
    options: HandlerOptions,
    host: Annotated[
        str, setting("HOST", "The address to serve on. Any but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, setting("PORT", "0 takes any free port.", min=0, max=65_535)] = 8000,
    token_file: Annotated[
        Path | None,
        setting("TOKEN_FILE", "The bearer token. SAYLINE_TOKEN may hold it too.", metavar="FILE"),
    ] = None,
    max_streams: Annotated[
        int, setting("MAX_STREAMS", "The most WebSockets open at once.", min=0)
    ] = DEFAULT_MAX_STREAMS,
    flush_after: Annotated[
        float, setting("FLUSH_AFTER", "End a stream that is idle for this many seconds.", min=0.1)
    ] = DEFAULT_FLUSH_AFTER,
    rasa: Annotated[
        Path | None, setting("RASA", "The act for each of Rasa's responses.", metavar="FILE")
    ] = None,
    record: Annotated[
        Path | None, setting("RECORD", "Write a recording for `sayline replay`.", metavar="FILE")
    ] = None,
    reload: Annotated[
        bool,
        typer.Option(
            "--reload", envvar="SAYLINE_RELOAD", help="Take up edits to examples and templates."
        ),
    ] = False,
    log_level: Annotated[LogLevel, setting("LOG_LEVEL", "The least to log.")] = LogLevel.INFO,
) -> None:
    """Answer over HTTP and WebSocket, with no broker, until SIGTERM or Ctrl-C."""
    stop_asked = catch_stop_signals()  # before the slow imports, so an early stop is a clean one

    from sayline.server.models import Models, Watcher
    from sayline.server.recorder import Recorder
    from sayline.server.run import bind, run_until_stopped
    from sayline.server.service import Service
    from sayline.worker.logs import configure_logs

    configure_logs(log_level)
    token, settings = _read_token(token_file), models.settings(options)
    watcher = Watcher(settings["nlg"], rasa) if reload else None
    if watcher and not watcher.paths:
        raise InputError("--reload: no file to watch; give --nlg-model FILE, --templates or --rasa")
    with ExitStack() as stack:
        listener = stack.enter_context(bind(host, port, has_token=bool(token)))
        recorder = stack.enter_context(closing(Recorder(record))) if record else None
        service = Service(Models.load(settings, rasa), max_streams, flush_after, recorder)
        if not stop_asked():
            run_until_stopped(service, listener, token, recorder, watcher)


def _read_token(file: Path | None) -> str | None:
    """Return the token. It has no flag of its own, since other users can see a command line."""
    token = "\n".join(read_lines(file)) if file else os.environ.get("SAYLINE_TOKEN")
    if token is None or (not token and not file):
        return None
    if not re.fullmatch(r"[!-~]+", token := token.strip()):
        raise InputError(
            f"{file or 'SAYLINE_TOKEN'}: the token must be one word of ASCII; "
            "make one with `openssl rand -hex 32`"
        )
    return token
