"""`sayline punctuate`."""

from pathlib import Path
from typing import Annotated

import typer

from sayline.cli.flags import refuse
from sayline.cli.options import (
    Hypotheses,
    Lookahead,
    MaxWords,
    MinProbability,
    Repunctuate,
    SpellingList,
    WordTable,
)
from sayline.cli.speech_speech import FlushAfter, show_answers, warn
from sayline.files import STDIN, is_live
from sayline.worker.settings import DEFAULT_FLUSH_AFTER
from sayline.worker.settings_settings import HandlerSettings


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
    handler = PunctuationHandler.load(settings, warn)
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
    show_answers(answers, target, live=live, k=k)
