"""Cutting punctuated speech into captions that can be read in the time that they are shown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from math import inf

from sayline.formats.timing import TimedWord, timed
from sayline_schemas.messages import PunctuatedNetwork

MAX_LINE_LENGTH = 42
MIN_SECONDS, MAX_SECONDS = 1, 7
MAX_PAUSE_SECONDS = 2

# `Mr.` and `U.S.` end no caption. Nor does `Yes.`, which is too short for one of its own.
_ENDS_SENTENCE = re.compile(r"(?!(?:[A-Z]\w{0,2}\.)+$).*[.?!]['\")]*")


@dataclass(frozen=True, slots=True)
class Cue:
    """One or two lines, when they are shown, and who says them."""

    lines: tuple[str, ...]
    start: float
    end: float
    speaker: str | None = None


def cues_of(networks: Iterable[PunctuatedNetwork]) -> Iterator[Cue]:
    """Each cue waits for the next, which says how long it may stay."""
    cues = (cue for words in timed(networks) for part in _phrases(words) for cue in _fitted(part))
    for cue, following in pairwise(chain(cues, [Cue((), inf, inf)])):
        yield replace(cue, end=min(cue.end, following.start))


def _phrases(words: Sequence[TimedWord]) -> Iterator[Sequence[TimedWord]]:
    """No cue runs across the end of a sentence, a long pause, or a change of speaker."""
    cuts = [
        place
        for place, (word, following) in enumerate(pairwise(words), 1)
        if _ENDS_SENTENCE.fullmatch(word.text)
        or following.start - word.end > MAX_PAUSE_SECONDS
        or following.speaker != word.speaker
    ]
    return (words[first:last] for first, last in pairwise([0, *cuts, len(words)]))


def _fitted(words: Sequence[TimedWord]) -> Iterator[Cue]:
    """Halve a phrase until its parts fit. Filling each cue in turn would leave a stray word."""
    start, end = words[0].start, words[-1].end
    lines = _lines([word.text for word in words])
    if lines and (end - start <= MAX_SECONDS or len(words) == 1):
        yield Cue(
            lines, start, min(max(end, start + MIN_SECONDS), start + MAX_SECONDS), words[0].speaker
        )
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
