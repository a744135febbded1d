"""`sayline punctuate` and `sayline translate`."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sayline.cli.options import (
    Hypotheses,
    K,
    Lookahead,
    MaxWords,
    MinProbability,
    Repunctuate,
    SpellingList,
    WordTable,
    setting,
)
from sayline.cli.running import refuse
from sayline.files import STDIN, is_live
from sayline.terminal import show, tell
from sayline.worker.settings import DEFAULT_FLUSH_AFTER, HandlerSettings
from sayline_schemas.errors import InputError

if TYPE_CHECKING:
    from sayline.translation.translator import Translated, Translator
    from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork


FlushAfter = Annotated[
    float,
    setting(
        "FLUSH_AFTER", "On a live pipe, end a stream that is idle for so many seconds.", min=0.1
    ),
]


class Output(StrEnum):
    TEXT = "text"
    JSON = "json"
    SRT = "srt"
    VTT = "vtt"


def punctuate(
    context: typer.Context,
    file: Annotated[
        Path, typer.Argument(help="The input, compressed or not.", show_default="standard input")
    ] = STDIN,
    model: Annotated[
        str, typer.Option(help="A shipped model's name, a model folder or an ARPA file.")
    ] = "english",
    source: Annotated[
        str,
        typer.Option(
            "--from",
            help="The input's format: text, json, kaldi, srilm, moses, plf, slf, dstc2, ctm, vosk, "
            "whisper, deepgram, aws, google, watson, assemblyai, azure, speechmatics, srt or vtt.",
        ),
    ] = "text",
    target: Annotated[
        str,
        typer.Option(
            "--to",
            help="The output's format: text, json, srilm, moses, plf, paths, table, srt or vtt.",
        ),
    ] = "text",
    words: WordTable = None,
    k: Annotated[
        int | None, typer.Option("--k", help="With --to paths: how many.", show_default="5")
    ] = None,
    min_probability: MinProbability = HandlerSettings.min_probability,
    hypotheses: Hypotheses = None,
    stream: Annotated[
        bool, typer.Option("--stream", help="Read continuous speech, and write a sentence a line.")
    ] = False,
    lookahead: Lookahead = HandlerSettings.lookahead,
    max_words: MaxWords = HandlerSettings.max_words,
    repunctuate: Repunctuate = False,
    spellings: SpellingList = None,
    flush_after: FlushAfter = DEFAULT_FLUSH_AFTER,
) -> None:
    """Punctuate text or confusion networks: one segment a line, or a stream."""
    from sayline.formats import FORMATS, read
    from sayline.worker.in_order import answer_in_order, answer_recordings
    from sayline.worker.punctuation import PunctuationHandler

    if not stream:
        refuse(context, ["lookahead", "max_words", "flush_after"], "it needs --stream")
    requests = read(file, source, words=words, pauses=stream)
    settings = HandlerSettings(
        (model,),
        min_probability,
        hypotheses=hypotheses,
        lookahead=lookahead,
        max_words=max_words,
        repunctuate=repunctuate,
        spellings=spellings,
    )
    handler = PunctuationHandler.load(settings, _warn)
    live = is_live(file)
    if FORMATS[source].is_continuous and not stream:
        answers, live = answer_recordings(handler, requests), False
    else:
        answers = answer_in_order(
            handler,
            requests,
            file,
            stream=stream,
            messages=source == "json",
            flush_after=flush_after if stream and live else None,
        )
    _show_answers(answers, target, live=live, k=k)


def translate(
    context: typer.Context,
    model: Annotated[str, typer.Option(help="A folder that `sayline-train translation` made.")],
    file: Annotated[
        Path, typer.Argument(help="The input, compressed or not.", show_default="standard input")
    ] = STDIN,
    source: Annotated[
        str,
        typer.Option(
            "--from", help="json for merged networks, or any format that punctuate reads."
        ),
    ] = "text",
    target: Annotated[Output, typer.Option("--to", help="The output's format.")] = Output.TEXT,
    words: WordTable = None,
    k: K = HandlerSettings.k,
    punctuation_model: Annotated[
        str, typer.Option(help="The model that finds the sentences of a recogniser's transcript.")
    ] = "english",
    repunctuate: Repunctuate = False,
    spellings: SpellingList = None,
    stream: Annotated[
        bool, typer.Option("--stream", help="The recogniser is live: write each caption at once.")
    ] = False,
    flush_after: FlushAfter = DEFAULT_FLUSH_AFTER,
) -> None:
    """Translate punctuated text, merged networks, or a recogniser's transcript or captions."""
    from sayline.formats import FORMATS, read
    from sayline.translation.networks import read_networks, timed_sentences
    from sayline.translation.translator import Translator
    from sayline.worker.handlers import translation_of
    from sayline.worker.in_order import answer_in_order
    from sayline.worker.punctuation import PunctuationHandler
    from sayline_schemas.codec import encode

    translator, live = Translator.load(model, k), is_live(file)
    if source in FORMATS and FORMATS[source].is_continuous:
        if not stream:
            refuse(context, ["flush_after"], "it needs --stream")
            live = False
        settings = HandlerSettings(
            (punctuation_model,), repunctuate=repunctuate, spellings=spellings
        )
        networks = answer_in_order(
            PunctuationHandler.load(settings, _warn),
            _in_language(read(file, source, words=words, pauses=True), translator.language),
            file,
            stream=True,
            messages=False,
            flush_after=flush_after if live else None,
        )
    else:
        only_for_speech = ["punctuation_model", "repunctuate", "spellings", "stream", "flush_after"]
        refuse(context, only_for_speech, "it needs --from with a recogniser's format or captions")
        networks = read_networks(file, source, words)
    results = _translations(translator, networks, file)
    if FORMATS[target].is_captions:
        sentences = (sentence for each in results for sentence in timed_sentences(*each))
        _show_answers(sentences, target, live=live)
        return
    for network, result in results:
        message = translation_of(network, result, translator.id)
        show(encode(message, "json").decode() if target == Output.JSON else result.text)


def _in_language(requests: Iterator["NetworkRequest"], language: str) -> Iterator["NetworkRequest"]:
    """Give unlabelled speech the translator's language. Warn of speech in another one."""
    from sayline.formats.requests import same_language

    seen: set[str] = set()
    for request in requests:
        own = request.language or language
        if own not in seen and not same_language(own, language):
            _warn(f"the speech is in {own!r} and the translator is for {language!r}; check --model")
        seen.add(own)
        yield request.model_copy(update={"language": own})


def _translations(
    translator: "Translator", networks: Iterator["PunctuatedNetwork"], file: Path
) -> Iterator[tuple["PunctuatedNetwork", "Translated"]]:
    from sayline.formats.reading import located

    for number, network in enumerate(networks, 1):
        with located(file, f"segment {number}"):
            result = translator.translate(network)
        if result.unplaced:
            unplaced = ", ".join(result.unplaced)
            _warn(
                f"segment {number}: the translator left out {unplaced}, which follows in brackets"
            )
        yield network, result


def _warn(warning: str) -> None:
    tell(f"sayline: {warning}")


def _show_answers(
    answers: Iterable["PunctuatedNetwork"], target: str, *, live: bool, k: int | None = None
) -> None:
    """Print answers as they come. Captions that are not `live` wait, to be timed together."""
    from sayline.formats import FORMATS, write

    def show_all(networks: Iterable["PunctuatedNetwork"]) -> None:
        for line in write(networks, target, k=k):
            show(line)

    if live or target not in FORMATS or not FORMATS[target].is_captions:
        show_all(answers)
        return
    whole: list[PunctuatedNetwork] = []
    try:
        whole += answers
    except (InputError, KeyboardInterrupt):
        show_all(whole)  # print what came before the error
        raise
    show_all(whole)
