"""Reading recognisers' output as networks, and writing networks for other tools.

To add a format, write its module, add a line to `FORMATS`, and describe it in `signatures`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from sayline.formats.assemblyai import assemblyai_reader
from sayline.formats.aws import aws_reader
from sayline.formats.azure import azure_reader
from sayline.formats.ctm import read_ctm
from sayline.formats.deepgram import deepgram_reader
from sayline.formats.dstc2 import read_dstc2
from sayline.formats.google import google_reader
from sayline.formats.kaldi import read_kaldi, read_srilm, write_srilm
from sayline.formats.moses import read_moses, read_plf, write_moses, write_plf
from sayline.formats.paths import best_paths, write_paths
from sayline.formats.reading import spoken
from sayline.formats.requests import end_of, network_of, speaker_of, start_of
from sayline.formats.results import ResultReader
from sayline.formats.signatures import checked_lines
from sayline.formats.slf import read_slf
from sayline.formats.speechmatics import speechmatics_reader
from sayline.formats.subtitles import read_subtitles, write_srt, write_vtt
from sayline.formats.text import read_json, read_text, write_json, write_table, write_text
from sayline.formats.vosk import vosk_reader
from sayline.formats.watson import watson_reader
from sayline.formats.whisper import whisper_reader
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
class _Format:
    """How to read and write one format.

    A `reader` takes a path and its lines, and a `writer` takes networks. `options` names the
    keyword arguments that they accept.
    """

    reader: Callable[..., Iterator[NetworkRequest]] | None = None
    writer: Callable[..., Iterator[str]] | None = None
    options: tuple[str, ...] = ()
    shows_partials: bool = False  # other formats cannot replace what they have written
    is_continuous: bool = False  # a session's segments are one speech, cut by a recogniser
    is_captions: bool = False
    result_reader: Callable[[], ResultReader] | None = None  # to be handed one document at a time


def _recogniser(new_reader: Callable[[], ResultReader]) -> _Format:
    """Return the format of a recogniser that writes JSON documents."""

    def reader(path: Path, lines: Iterable[str]) -> Iterator[NetworkRequest]:
        return new_reader().read(path, lines)

    return _Format(reader, is_continuous=True, result_reader=new_reader)


FORMATS = {
    "text": _Format(read_text, write_text),
    "json": _Format(read_json, write_json, shows_partials=True),
    "kaldi": _Format(read_kaldi, options=("words",)),
    "srilm": _Format(read_srilm, write_srilm),
    "moses": _Format(read_moses, write_moses),
    "plf": _Format(read_plf, write_plf),
    "slf": _Format(read_slf),
    "paths": _Format(writer=write_paths, options=("k",)),
    "table": _Format(writer=write_table),
    "dstc2": _Format(read_dstc2),
    "ctm": _Format(read_ctm, is_continuous=True),
    "vosk": _recogniser(vosk_reader),
    "whisper": _recogniser(whisper_reader),
    "deepgram": _recogniser(deepgram_reader),
    "aws": _recogniser(aws_reader),
    "google": _recogniser(google_reader),
    "watson": _recogniser(watson_reader),
    "assemblyai": _recogniser(assemblyai_reader),
    "azure": _recogniser(azure_reader),
    "speechmatics": _recogniser(speechmatics_reader),
    "srt": _Format(read_subtitles, write_srt, is_continuous=True, is_captions=True),
    "vtt": _Format(read_subtitles, write_vtt, is_continuous=True, is_captions=True),
}


def read(
    file: Path | str, name: str, *, words: Path | str | None = None, pauses: bool = False
) -> Iterator[NetworkRequest]:
    """Yield a file's segments as they are read. `-` is standard input; `words` is Kaldi's table.

    With `pauses`, a live recogniser's silences are yielded too, as messages with only a `pause`.
    """
    readers = {known: each.reader for known, each in FORMATS.items() if each.reader}
    if name not in readers:
        raise InputError(f"--from {name}: no such format; give one of {', '.join(readers)}")
    path, options = Path(file), _given(name, words=words)

    def requests() -> Iterator[NetworkRequest]:
        for request in readers[name](path, checked_lines(path, name), **options):
            if pauses or not FORMATS[name].is_continuous or request.columns is not None:
                yield request

    return requests()


def write(results: Iterable[Result], name: str, *, k: int | None = None) -> Iterator[str]:
    """Yield the lines for the results as they come, without line ends.

    `k` is the number of wordings in the `paths` format. For captions, pass a list if you can: each
    cue can then end in time for the next.
    """
    writers = {known: each.writer for known, each in FORMATS.items() if each.writer}
    if name not in writers:
        raise InputError(f"--to {name}: no such format; give one of {', '.join(writers)}")
    messages = (_message(result, seq) for seq, result in enumerate(results))
    shown = (each for each in messages if FORMATS[name].shows_partials or not each.partial)
    return writers[name](
        list(shown) if isinstance(results, Sequence) else shown, **_given(name, k=k)
    )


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
    """Return the options that have a value, and refuse any that the format does not take."""
    given = {option: value for option, value in options.items() if value is not None}
    for option in given:
        if option not in FORMATS[name].options:
            raise InputError(f"--{option}: the {name} format has no use for it; leave it out")
    return given
