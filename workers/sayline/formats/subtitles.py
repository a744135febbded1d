"""Reading and writing caption files: SubRip (SRT) and WebVTT."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from sayline.formats.captions import Cue, cues_of, speaker_name
from sayline.formats.reading import located, session_of
from sayline.formats.transcripts import Word, network
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork

_CLOCK = r"(?:\d{1,4}:)?\d{1,2}:\d{1,2}(?:[,.]\d{1,3})?"
_TIMING = re.compile(rf"({_CLOCK})\s*-->\s*({_CLOCK})(?:\s.*)?")
_BROKEN_TIMING = re.compile(r"\d+:\d+:\d+[,.:]\d.*>|\d+:\d+\S*\s*-->")
_NOT_A_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
_WORD_TIME = re.compile(rf"<({_CLOCK})>")
_VOICE = re.compile(r"<v(?:\.[\w.-]*+)?\s++([^<>]*+)>|^\[([^\[\]]++)\]:\s", re.MULTILINE)
_TAG = re.compile(
    r"""
      <rt(?:\.[\w.-]*+)?>[^<>]*+                                  # with its reading of the word
    | </?(?:v|font|lang)(?:[.\s][^<>]*+)?>
    | </?(?:[bcisu]|ruby|rt)(?:(?:\.|\s++[\w-]++=)[^<>]*+|\s*+)>  # but not `a <b and c> d`
    | \{\\[^{}]*+\}
    """,
    re.IGNORECASE | re.VERBOSE,
)
_ENTITY = re.compile(r"&#?\w+;")
# SubRip's players obey `<i>` and `{\an8}`, but many show `&lt;` as it is written.
_SUBRIP_MARKUP = re.compile(r"<(?=\s*/?\s*[A-Za-z])|(?<=--)>|\{(?=\\|\w:)|&(?=#?\w+;)")
_SUBRIP_ESCAPES = {"<": "&lt;", ">": "&gt;", "{": "&#123;", "&": "&amp;"}


@dataclass(slots=True)
class _Block:
    """The times of a cue, and its lines."""

    location: str
    start: float
    end: float
    lines: list[str] = field(default_factory=list)


def read_subtitles(path: Path, lines: Iterable[str]) -> Iterator[NetworkRequest]:
    """Yield a segment for each cue. Words with no times of their own share its time evenly."""
    seq, named, last_line, rolls = 0, None, None, False
    for block in _blocks(path, lines):
        # Drop a repeated first line. YouTube's automatic captions, which time words, have one.
        rolls = rolls or any(map(_WORD_TIME.search, block.lines))
        repeats = _plain(block.lines[0]) == last_line and not _WORD_TIME.search(block.lines[0])
        said = block.lines[rolls and repeats :]
        last_line = _plain(block.lines[-1])
        with located(path, block.location):
            stretches, named = _stretches(block, "\n".join(said), named)
            columns = [
                it for each in stretches for it in network([each.text], [replace(each, text="")])
            ]
            request = NetworkRequest(session=session_of(path), seq=seq, columns=tuple(columns))
        if columns:
            seq += 1
            yield request


def write_srt(networks: Iterable[PunctuatedNetwork]) -> Iterator[str]:
    """Write numbered cues. SubRip has no field for a speaker, so the text names each new one."""
    for number, cue in enumerate(cues_of(networks, names_speakers=True), 1):
        lines = (_SUBRIP_MARKUP.sub(lambda it: _SUBRIP_ESCAPES[it[0]], line) for line in cue.lines)
        yield from (str(number), _span(cue, ","), *lines, "")


def write_vtt(networks: Iterable[PunctuatedNetwork]) -> Iterator[str]:
    """Write a header and the cues, each with a voice tag if its speaker is known."""
    yield from ("WEBVTT", "")
    for cue in cues_of(networks):
        first, *rest = (html.escape(line, quote=False) for line in cue.lines)
        name = html.escape(speaker_name(cue.speaker), quote=False)
        yield from (_span(cue, "."), f"<v {name}>{first}" if name else first, *rest, "")


def _blocks(path: Path, lines: Iterable[str]) -> Iterator[_Block]:
    """Yield each cue at the blank line after it. Any text after that line gets the same times."""
    cue: _Block | None = None
    held: list[str] = []  # the lines since a blank one or a timing
    is_vtt = after_timing = False
    for number, written in enumerate(chain(lines, [""]), 1):
        if written.isspace() and after_timing and not held:  # YouTube's empty upper line
            continue
        line = written.strip()
        timing = _TIMING.fullmatch(line)
        if line and not timing:
            if _BROKEN_TIMING.match(line):
                with located(path, f"line {number}"):
                    raise InputError("times that cannot be read; write HH:MM:SS,mmm --> the end")
            is_vtt = is_vtt or (not cue and line.startswith("WEBVTT"))
            held.append(line)
            continue
        first = number - len(held)
        if timing and held and (held[-1].isdecimal() or (is_vtt and not after_timing)):
            held.pop()  # the next cue's number or name
        if held and (after_timing or not _is_aside(held, is_vtt)):
            if not cue:
                with located(path, f"line {first}"):
                    raise InputError("text before the first cue's times; check --from")
            yield replace(cue, lines=held)
        held, after_timing = [], bool(timing)
        if timing:
            cue = _Block(f"line {number}", _seconds(timing[1]), _seconds(timing[2]))


def _is_aside(lines: list[str], is_vtt: bool) -> bool:
    """Tell whether the lines are not speech: a header, a note, or a cue's number on its own."""
    return "".join(lines).isdecimal() or (is_vtt and _NOT_A_CUE.match(lines[0]) is not None)


def _stretches(block: _Block, text: str, named: str | None) -> tuple[list[Word], str | None]:
    """Cut a cue at its speakers and its words' times. Also return the speaker last named.

    A name in the text holds until the next name. A voice tag holds until the end of its cue.
    """
    stretches, start, speaker = [], block.start, named
    parts = _split_at_times(text)
    for part, end in zip(parts[::2], [*map(_seconds, parts[1::2]), block.end], strict=True):
        first, *rest = _VOICE.split(part)
        turns = [(speaker, _plain(first))]
        for voice, name, said in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            speaker, named = _plain(voice or name or "") or None, name and _plain(name)
            turns.append((speaker, _plain(said)))
        step = max(0, end - start) / max(1, sum(len(said.split()) for _, said in turns))
        for voice, said in turns:
            until = start + step * len(said.split())
            stretches.append(Word(said, round(start, 3), round(until, 3), voice))
            start = until
        start = end
    return stretches, named


def _split_at_times(text: str) -> list[str]:
    """Return texts alternating with the times between them. Words are never cut."""
    first, *rest = _WORD_TIME.split(text)
    parts, last_shown = [first], _TAG.sub("", first)[-1:]
    for time, part in zip(rest[::2], rest[1::2], strict=True):
        shown = _TAG.sub("", part)
        if last_shown.strip() and shown[:1].strip():
            parts[-1] += part
        else:
            parts += [time, part]
        last_shown = shown[-1:] or last_shown
    return parts


def _plain(text: str) -> str:
    bare = _TAG.sub("", _WORD_TIME.sub("", text))
    return " ".join(_ENTITY.sub(lambda entity: html.unescape(entity[0]), bare).split())


def _seconds(clock: str) -> float:
    parts = reversed(clock.replace(",", ".").split(":"))
    return round(sum(float(part) * 60**power for power, part in enumerate(parts)), 3)


def _span(cue: Cue, point: str) -> str:
    return f"{_clock(cue.start, point)} --> {_clock(cue.end, point)}"


def _clock(time: float, point: str) -> str:
    seconds, milliseconds = divmod(round(time * 1000), 1000)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:02}:{minutes:02}:{seconds:02}{point}{milliseconds:03}"
