"""`sayline translate`."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sayline.cli.flags import refuse
from sayline.cli.options import K, Repunctuate, SpellingList, WordTable
from sayline.cli.speech_speech import FlushAfter, show_answers, warn
from sayline.files import STDIN, is_live
from sayline.terminal import show
from sayline.worker.settings import DEFAULT_FLUSH_AFTER
from sayline.worker.settings_settings import HandlerSettings

if TYPE_CHECKING:
    from sayline.translation.translator import Translated, Translator
    from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork


class Output(StrEnum):
    TEXT = "text"
    JSON = "json"
    SRT = "srt"
    VTT = "vtt"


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
    from sayline.worker.handlers_translation import translation_of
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
            PunctuationHandler.load(settings, warn),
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
        show_answers(sentences, target, live=live)
        return
    for network, result in results:
        message = translation_of(network, result, translator.id)
        show(encode(message, "json").decode() if target == Output.JSON else result.text)


def _in_language(requests: Iterator["NetworkRequest"], language: str) -> Iterator["NetworkRequest"]:
    """Take speech to be in the translator's language, and warn if it says that it is not."""
    from sayline.formats.languages import same_language

    seen: set[str] = set()
    for request in requests:
        own = request.language or language
        if own not in seen and not same_language(own, language):
            warn(f"the speech is in {own!r} and the translator is for {language!r}; check --model")
        seen.add(own)
        yield request.model_copy(update={"language": own})


def _translations(
    translator: "Translator", networks: Iterator["PunctuatedNetwork"], file: Path
) -> Iterator[tuple["PunctuatedNetwork", "Translated"]]:
    from sayline.formats.places import located

    for number, network in enumerate(networks, 1):
        with located(file, f"segment {number}"):
            result = translator.translate(network)
        if result.unplaced:
            unplaced = ", ".join(result.unplaced)
            warn(f"segment {number}: the translator left out {unplaced}, which follows in brackets")
        yield network, result
