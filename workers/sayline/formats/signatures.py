"""Recognising a file's format by how it begins, so that a wrong `--from` gets a clear error."""

import re
from collections.abc import Iterator
from itertools import chain, tee
from pathlib import Path

from sayline.files import name_of, read_lines
from sayline.formats.reading import read_documents
from sayline_schemas.errors import InputError

_JSON = re.compile(r'[\s\[]*+\{\s*+(?:"|$)')
# Lines that come before the one that shows the format: comments, a cue's number, a mesh's name.
_PREAMBLE = re.compile(r"\s*+(?:#.*|;;.*|\d+|\[|name \S+|)\s*")
_MAX_PREAMBLE = 100
_PROBABILITY = r"(?:[01]?\.\d+(?:e-\d+)?|1)"
_LINES = {
    "vtt": r"WEBVTT\b.*",
    "srt": r"[\d:,.]+\s*-->\s*[\d:,.]+.*",
    "slf": r"(?:VERSION|UTTERANCE|N|NODES|lmscale)=\S+(?:\s+\w+=\S+)*",
    "srilm": r"numaligns\s+\d+",
    "plf": r"""\(\s*\(\s*\(\s*['"].*""",
    "kaldi": r"\S+\s+\[\s+\d+\s+[\d.e-]+\s.*",
    "ctm": r"\S+\s+(?:[A-Z]|\d+)\s+(?:\d+\.\d+\s+\d+\.\d+\s+\S+(?:\s+\S+){0,3}|\*\s+\*\s+<ALT.*)",
    "moses": rf"(?:[^\s\d]+ {_PROBABILITY} )+[^\s\d]+ [01]?\.\d+|\S+\|\w+ {_PROBABILITY}",
}
_MAX_LINE = 10_000  # characters of a line that are matched
_KEYS = {
    "whisper": "segments chunks transcription avg_logprob",
    "dstc2": "session-id log",
    "assemblyai": "turn_order audio_url audio_duration acoustic_model expires_at",
    "azure": "recognizedPhrases combinedPhrases RecognitionStatus Offset",
    "speechmatics": "job orchestrator_version",
    "deepgram": "channel_index turn_index sequence_id speech_final",
    "aws": "jobName Transcript TranscriptEvent",
    "watson": "result_index state",
    "google": "response totalBilledTime speechEventType",
    "vosk": "partial alternatives",
}


def checked_lines(path: Path, name: str) -> Iterator[str]:
    """Return a file's lines. Refuse the file if it looks like another format than `name`."""
    lines, ahead = tee(read_lines(path))
    if found := _format_of(path, ahead):
        location, other = found
        if other is None and name == "text":
            raise InputError(
                f"{name_of(path)}, {location}: JSON, not text; give --from json, or its recogniser"
            )
        if other not in (None, name):
            cause = f"this looks like {other}, not {name}; give --from {other}"
            raise InputError(f"{name_of(path)}, {location}: {cause}")
    return lines


def _format_of(path: Path, lines: Iterator[str]) -> tuple[str, str | None] | None:
    """Return the location that shows the file's format and the format's name, or None.

    For JSON of no known shape, the name is None.
    """
    head: list[str] = []
    for line in lines:
        head.append(line)
        if len(head) == _MAX_PREAMBLE or not _PREAMBLE.fullmatch(line):
            break
    line = head[-1].strip()[:_MAX_LINE] if head else ""
    if _JSON.match(line):
        location, document = next(read_documents(path, chain(head, lines)))
        return location, _vendor_of(document)
    names = (name for name, pattern in _LINES.items() if re.fullmatch(pattern, line))
    return next(((f"line {len(head)}", name) for name in names), None)


def _vendor_of(document: object) -> str | None:
    """Return the format of a JSON document, judging by its shape and then by its keys."""
    match document:
        case {"session": _}:
            return "json"
        case {"results": {"channels": _}} | {"channel": {"alternatives": _}}:
            return "deepgram"
        case {"results": {"items": _}}:
            return "aws"
        case {"message": "RecognitionStarted" | "Info" | "AddTranscript" | "AddPartialTranscript"}:
            return "speechmatics"
        case {"results": [{"start_time": _}, *_]}:
            return "speechmatics"
        case {"results": [{"final": _}, *_]}:
            return "watson"
        case {"results": [{"alternatives": [{"transcript": _}, *_]}, *_]}:
            return "google"
        case {"result": [{"word": _}, *_]}:
            return "vosk"
        case {"words": [{"text": _, "start": int(), "end": int()}, *_], **rest} if (
            "start" not in rest
        ):
            return "whisper" if "segments" in rest else "assemblyai"
        case {"words": [{"word": _}, *_], "text": _} | {"text": _, "start": _, "end": _}:
            return "whisper"
        case {**fields}:
            return next(
                (name for name, keys in _KEYS.items() if fields.keys() & keys.split()), None
            )
    return None
