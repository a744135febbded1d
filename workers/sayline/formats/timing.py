"""When each word of a punctuated text was said."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import inf
from operator import itemgetter

from sayline_schemas.errors import InputError
from sayline_schemas.messages import PunctuatedNetwork

MAX_HOURS = 100
MAX_UNTIMED = 20
"""Segments in a row. Watson gives no times for a word or two that it only guessed at."""

_NO_TIMES = "captions need times; ask the recogniser for its words' times"
_WORDY = re.compile(r"\w")


@dataclass(frozen=True, slots=True)
class TimedWord:
    text: str
    start: float
    end: float
    speaker: str | None = None


def timed(networks: Iterable[PunctuatedNetwork]) -> Iterator[list[TimedWord]]:
    """The words of each text, with its marks, at times that never go back. No partials."""
    untimed: list[PunctuatedNetwork] = []
    last: TimedWord | None = None
    for network in (each for each in networks if each.text and not each.partial):
        if words := _words(network):
            if last and words[0].start < last.start:
                raise _refusal(network, "its times go back; caption one channel of one recording")
            start = words[0].start
            yield from _in_pause(untimed, min(last.end, start) if last else 0, start)
            yield words
            untimed, last = [], words[-1]
        elif len(untimed) < MAX_UNTIMED:
            untimed.append(network)
        else:
            raise _refusal(untimed[0], _NO_TIMES)
    if last:
        yield from _in_pause(untimed, last.end, inf)
    elif untimed:
        raise _refusal(untimed[0], _NO_TIMES)


def _words(network: PunctuatedNetwork) -> list[TimedWord]:
    """Empty if the network has no time at all. A word that has none follows the one before."""
    known = [time for c in network.columns for time in (c.start, c.end) if time is not None]
    if not known:
        return []
    if min(known) < 0 or max(known) >= MAX_HOURS * 3600:
        raise _refusal(network, f"captions need times from 0 to {MAX_HOURS} hours")
    # The text joins marks to words, so only what has a letter or a digit pairs off with it.
    spans = (
        (column.start, column.end, column.speaker)
        for column in network.columns
        for word in max(column.arcs, key=itemgetter(1))[0].split()
        if _WORDY.search(word)
    )
    words = [TimedWord("", known[0], known[0], network.speaker)]
    for text in network.text.split():
        start, end, speaker = next(spans) if _WORDY.search(text) else (None, None, None)
        start = words[-1].end if start is None else max(start, words[-1].start)
        words.append(TimedWord(text, start, max(start, end or 0), speaker or words[-1].speaker))
    return words[1:]


def _in_pause(
    networks: Sequence[PunctuatedNetwork], start: float, end: float
) -> Iterator[list[TimedWord]]:
    """The words take a second each, or an even share of a pause that is too short for that."""
    if words := [(word, each.speaker) for each in networks for word in each.text.split()]:
        step = min(1, (end - start) / len(words))
        yield [
            TimedWord(word, start + step * place, start + step * (place + 1), speaker)
            for place, (word, speaker) in enumerate(words)
        ]


def _refusal(network: PunctuatedNetwork, cause: str) -> InputError:
    return InputError(f"{network.session}, segment {network.seq + 1}: {cause}")
