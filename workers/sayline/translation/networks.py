"""Reading the networks to translate from a file, and giving times to their translations."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from pathlib import Path

from sayline.formats import network_of, read
from sayline.formats.captions import timed_words
from sayline.formats.reading import located, numbered
from sayline.formats.requests import end_of, speaker_of, start_of
from sayline.formats.signatures import checked_lines
from sayline.formats.text import fields_in
from sayline.formats.transcripts import Word, letters
from sayline.translation.sources import consensus_text, sentences_in
from sayline.translation.translator import Translated
from sayline_schemas.codec import validate
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork
from sayline_schemas.networks import Column


def read_networks(path: Path, name: str, words: Path | None = None) -> Iterator[PunctuatedNetwork]:
    """Yield a file's final networks.

    `json` must hold punctuated networks. The other formats are assumed to have their marks already.
    """
    if name == "json":
        return (network for network in _messages(path) if not network.partial)
    return (
        _as_punctuated(request) for request in read(path, name, words=words) if not request.partial
    )


def timed_sentences(
    network: PunctuatedNetwork, translation: Translated
) -> Iterator[PunctuatedNetwork]:
    """Yield each translated sentence as a network with its source's times, for captions."""
    sources = chain((columns for columns, _ in sentences_in(network.columns)), repeat(()))
    for text, columns in zip(translation.sentences, sources, strict=False):
        source = network.model_copy(update={"columns": columns, "text": consensus_text(columns)})
        timed = tuple(_spread(text.split(), timed_words(source)))
        yield network.model_copy(update={"text": text, "columns": timed})


def _spread(words: Sequence[str], source: Iterable[Word]) -> Iterator[Column]:
    """Yield a column for each translated word, spread evenly over the source's words.

    The source's pauses are skipped, so no caption is shown during a silence.
    """
    said = [word for word in source if word.start is not None and word.end is not None]
    said = [word for word in said if letters(word.text)] or said
    words = [word for word in words if letters(word)] or words

    def time_at(index: int, share: float) -> float:
        start, end = said[index].start or 0, said[index].end or 0
        return round(start + (end - start) * share, 3)

    for number, word in enumerate(words if said else ()):
        first, before = divmod(number * len(said), len(words))
        last, rest = divmod((number + 1) * len(said) - 1, len(words))
        yield Column(
            arcs=((word, 1.0),),
            start=time_at(first, before / len(words)),
            end=time_at(last, (rest + 1) / len(words)),
            speaker=said[first].speaker,
        )


def _messages(path: Path) -> Iterator[PunctuatedNetwork]:
    for location, line in numbered(checked_lines(path, "json")):
        with located(path, location):
            fields = fields_in(line)
            if "column" not in fields:
                raise InputError(
                    "not a merged network; pass it through `sayline punctuate --to json`"
                )
            network = validate(PunctuatedNetwork, fields)
        yield network


def _as_punctuated(request: NetworkRequest) -> PunctuatedNetwork:
    """Return a request's network as if it had been punctuated."""
    columns = network_of(request)
    text = consensus_text(columns) if request.text is None else request.text
    return PunctuatedNetwork(
        session=request.session,
        meta=request.meta,
        seq=request.seq,
        column=0,
        model="",
        text=text,
        columns=columns,
        speaker=speaker_of(columns),
        start=start_of(columns),
        end=end_of(columns),
    )
