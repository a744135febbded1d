"""SubRip and WebVTT captions."""

import html
from collections.abc import Iterable, Iterator

from sayline.formats.cues import Cue, cues_of
from sayline_schemas.messages import PunctuatedNetwork

# SubRip's players obey `<i>` and `{\an8}`, but many would show `&amp;` as it is written.
_SUBRIP_ESCAPES = str.maketrans({"<": "&lt;", ">": "&gt;", "{": "&#123;"})


def write_srt(networks: Iterable[PunctuatedNetwork]) -> Iterator[str]:
    """Numbered cues."""
    for number, cue in enumerate(cues_of(networks), 1):
        lines = (line.translate(_SUBRIP_ESCAPES) for line in cue.lines)
        yield from (str(number), _span(cue, ","), *lines, "")


def write_vtt(networks: Iterable[PunctuatedNetwork]) -> Iterator[str]:
    """A header, then cues, each with a voice tag if its speaker is known."""
    yield from ("WEBVTT", "")
    for cue in cues_of(networks):
        first, *rest = (html.escape(line, quote=False) for line in cue.lines)
        name = html.escape(" ".join((cue.speaker or "").split()), quote=False)
        yield from (_span(cue, "."), f"<v {name}>{first}" if name else first, *rest, "")


def _span(cue: Cue, point: str) -> str:
    start = round(cue.start * 1000)
    end = max(round(cue.end * 1000), start + 1)  # a cue must end after it starts
    return f"{_clock(start, point)} --> {_clock(end, point)}"


def _clock(milliseconds: int, point: str) -> str:
    seconds, milliseconds = divmod(milliseconds, 1000)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:02}:{minutes:02}:{seconds:02}{point}{milliseconds:03}"
