"""Cutting punctuated speech into captions that can be read in the time that they are shown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import itemgetter

from sayline_schemas.errors import InputError
from sayline_schemas.messages import PunctuatedNetwork

MAX_LINE_LENGTH = 42
MIN_SECONDS, MAX_SECONDS = 1, 7
MAX_PAUSE_SECONDS = 2
MAX_HOURS = 100

# `Mr.` and `U.S.` end no caption. Nor does `Yes.`, which is too short for one of its own.
_ENDS_SENTENCE = re.compile(r"(?!(?:[A-Z]\w{0,2}\.)+$).*[.?!]['\")]*")
_WORDY = re.compile(r"\w")


@dataclass(frozen=True, slots=True)
class Cue:
    """One or two lines, and when they are shown."""

    lines: tuple[str, ...]
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class _Word:
    text: str
    start: float
    end: float


def cues_of(networks: Iterable[PunctuatedNetwork]) -> Iterator[Cue]:
    """Each cue waits for the next, which says how long it may stay. Partials are left out."""
    held: Cue | None = None
    for network in networks:
        if network.partial or not network.text:
            continue
        for cue in (cue for phrase in _phrases(_words(network)) for cue in _fitted(phrase)):
            if held and cue.start < held.start:
                raise _refusal(network, "its times go back; caption one channel of one recording")
            if held:
                yield replace(held, end=min(held.end, cue.start))
            held = cue
    if held:
        yield held


def _words(network: PunctuatedNetwork) -> list[_Word]:
    """The text's own words, so that the marks are the text's. One with no time follows on."""
    spans = [
        (column.start, column.end)
        for column in network.columns
        for word in max(column.arcs, key=itemgetter(1))[0].split()
        if _WORDY.search(word)
    ]
    known = [time for c in network.columns for time in (c.start, c.end) if time is not None]
    if not known:
        raise _refusal(network, "captions need times; ask the recogniser for its words' times")
    if min(known) < 0 or max(known) >= MAX_HOURS * 3600:
        raise _refusal(network, f"captions need times from 0 to {MAX_HOURS} hours")
    words, remaining = [_Word("", known[0], known[0])], iter(spans)
    for text in network.text.split():
        start, end = next(remaining) if _WORDY.search(text) else (None, None)
        start = words[-1].end if start is None else max(start, words[-1].start)
        words.append(_Word(text, start, max(start, end or 0)))
    return words[1:]


def _phrases(words: Sequence[_Word]) -> Iterator[Sequence[_Word]]:
    """No cue runs across the end of a sentence, or a long pause."""
    cuts = [
        place
        for place, (word, following) in enumerate(pairwise(words), 1)
        if _ENDS_SENTENCE.fullmatch(word.text) or following.start - word.end > MAX_PAUSE_SECONDS
    ]
    return (words[first:last] for first, last in pairwise([0, *cuts, len(words)]))


def _fitted(words: Sequence[_Word]) -> Iterator[Cue]:
    """Halve a phrase until its parts fit. Filling each cue in turn would leave a stray word."""
    start, end = words[0].start, words[-1].end
    lines = _lines([word.text for word in words])
    if lines and (end - start <= MAX_SECONDS or len(words) == 1):
        yield Cue(lines, start, min(max(end, start + MIN_SECONDS), start + MAX_SECONDS))
    else:
        margin = max(1, len(words) // 4)
        cut = min(
            range(margin, len(words) - margin + 1),
            key=lambda place: (words[place - 1].text[-1].isalnum(), abs(2 * place - len(words))),
        )
        yield from _fitted(words[:cut])
        yield from _fitted(words[cut:])


def _lines(words: Sequence[str]) -> tuple[str, ...]:
    """One line, or the two most even ones, or none if two are too few. No word is ever cut."""
    text = " ".join(words)
    if len(text) <= MAX_LINE_LENGTH or len(words) == 1:
        return (text,)
    breaks = [
        place
        for place, character in enumerate(text[: MAX_LINE_LENGTH + 1])
        if character == " " and len(text) - place - 1 <= MAX_LINE_LENGTH
    ]
    if not breaks:
        return ()
    middle = min(breaks, key=lambda place: abs(2 * place + 1 - len(text)))
    return text[:middle], text[middle + 1 :]


def _refusal(network: PunctuatedNetwork, cause: str) -> InputError:
    return InputError(f"{network.session}, segment {network.seq + 1}: {cause}")
