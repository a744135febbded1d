"""Other tools' formats. A new one is a module here and a line in the table."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from sayline.formats.captions import write_srt, write_vtt
from sayline.formats.cleaning import spoken
from sayline.formats.ctm import read_ctm
from sayline.formats.dstc2 import read_dstc2
from sayline.formats.json_lines import read_json, write_json
from sayline.formats.kaldi import read_kaldi
from sayline.formats.moses import read_moses, write_moses
from sayline.formats.paths import best_paths, write_paths
from sayline.formats.plf import read_plf, write_plf
from sayline.formats.recognisers.aws import read_aws
from sayline.formats.recognisers.deepgram import read_deepgram
from sayline.formats.recognisers.google import read_google
from sayline.formats.recognisers.vosk import read_vosk
from sayline.formats.recognisers.watson import read_watson
from sayline.formats.recognisers.whisper import read_whisper
from sayline.formats.requests import end_of, network_of, speaker_of, start_of
from sayline.formats.slf import read_slf
from sayline.formats.srilm import read_srilm, write_srilm
from sayline.formats.table import write_table
from sayline.formats.text import read_text, write_text
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork
from sayline_schemas.networks import Column

__all__ = ["best_paths", "network_of", "read", "spoken", "write"]


class Result(Protocol):
    """What `Punctuator.punctuate` returns, or a message from `translation.networks`."""

    @property
    def text(self) -> str: ...
    @property
    def columns(self) -> tuple[Column, ...]: ...


@dataclass(frozen=True, slots=True)
class Format:
    """A reader takes a path, and a writer networks. Both take the `options` as keywords."""

    reader: Callable[..., Iterator[NetworkRequest]] | None = None
    writer: Callable[..., Iterator[str]] | None = None
    options: tuple[str, ...] = ()
    shows_partials: bool = False  # in the others, what is written cannot be taken back
    is_continuous: bool = False  # a session's segments are one speech, cut by a recogniser


FORMATS = {
    "text": Format(read_text, write_text),
    "json": Format(read_json, write_json, shows_partials=True),
    "kaldi": Format(read_kaldi, options=("words",)),
    "srilm": Format(read_srilm, write_srilm),
    "moses": Format(read_moses, write_moses),
    "plf": Format(read_plf, write_plf),
    "slf": Format(read_slf),
    "paths": Format(writer=write_paths, options=("k",)),
    "table": Format(writer=write_table),
    "dstc2": Format(read_dstc2),
    "ctm": Format(read_ctm, is_continuous=True),
    "vosk": Format(read_vosk, is_continuous=True),
    "whisper": Format(read_whisper, is_continuous=True),
    "deepgram": Format(read_deepgram, is_continuous=True),
    "aws": Format(read_aws, is_continuous=True),
    "google": Format(read_google, is_continuous=True),
    "watson": Format(read_watson, is_continuous=True),
    "srt": Format(writer=write_srt),
    "vtt": Format(writer=write_vtt),
}


def read(
    file: Path | str, name: str, *, words: Path | str | None = None, pauses: bool = False
) -> Iterator[NetworkRequest]:
    """Yield a file's segments as they are read. `-` is standard input; `words` is Kaldi's table.

    With `pauses`, a live recogniser's silences come too, as messages with only a `pause`.
    """
    readers = {known: each.reader for known, each in FORMATS.items() if each.reader}
    if name not in readers:
        raise InputError(f"--from {name}: no such format; give one of {', '.join(readers)}")
    requests = readers[name](Path(file), **_given(name, words=words))
    if pauses or not FORMATS[name].is_continuous:
        return requests
    return (request for request in requests if request.columns is not None)


def write(results: Iterable[Result], name: str, *, k: int | None = None) -> Iterator[str]:
    """Yield lines without their ends as the results come. `k` is the number of `paths`."""
    writers = {known: each.writer for known, each in FORMATS.items() if each.writer}
    if name not in writers:
        raise InputError(f"--to {name}: no such format; give one of {', '.join(writers)}")
    messages = (_message(result, seq) for seq, result in enumerate(results))
    shown = (each for each in messages if FORMATS[name].shows_partials or not each.partial)
    return writers[name](shown, **_given(name, k=k))


def _message(result: Result, seq: int) -> PunctuatedNetwork:
    if isinstance(result, PunctuatedNetwork):
        return result
    return PunctuatedNetwork(
        session="segment",
        seq=seq,
        column=0,
        model="",
        text=result.text,
        columns=result.columns,
        speaker=speaker_of(result.columns),
        start=start_of(result.columns),
        end=end_of(result.columns),
    )


def _given(name: str, **options: object) -> dict[str, object]:
    given = {option: value for option, value in options.items() if value is not None}
    for option in given:
        if option not in FORMATS[name].options:
            raise InputError(f"--{option}: the {name} format has no use for it; leave it out")
    return given
