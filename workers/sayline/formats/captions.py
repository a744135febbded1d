"""Cutting punctuated speech into captions that can be read in the time that they are shown.

The steps: give the text's words their times, cut them into phrases, fit each phrase into cues of
two lines, and show the cues one after another.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, pairwise
from math import inf
from operator import itemgetter

from rich.cells import cell_len

from sayline.formats.reading import recording_of
from sayline.formats.text import TRANSCRIPT_TOKEN, is_sound_label
from sayline.formats.transcripts import (
    IDEOGRAPHS,
    OPENING_SIGN,
    UNSPACED,
    Word,
    letters,
    with_times,
)
from sayline_schemas.errors import InputError
from sayline_schemas.messages import PunctuatedNetwork

_MAX_LINE_WIDTH = 42
"""The longest line, in terminal cells. A Chinese character takes two."""
_MIN_SECONDS, _MAX_SECONDS = 1, 7
_SHORTEST_SECONDS = 0.25
"""A cue is shown for at least this long, even if the next one is due."""
_MAX_PAUSE_SECONDS = 2
_MAX_OVERLAP_SECONDS = 5
"""How far one speaker's segments may overlap. More suggests that another recording has begun."""
_MAX_CROSSTALK_SECONDS = 60
"""How far the segments of different speakers or channels may overlap."""
_MAX_HOURS = 100
_MAX_UNTIMED = 20
"""How many segments in a row may lack times. Watson gives none for words that it only guessed."""

_GOES_BACK = "its times go back; caption one recording at a time, and its channels from a file"
_NO_TIMES = "captions need times; ask the recogniser for its words' times"
# `Mr.` and `U.S.` end no caption. Nor does `Yes.`, which is too short for one of its own.
_ENDS_SENTENCE = re.compile(
    r"(?!\W*(?:[A-Z]\w{0,2}\.)+$).*[.?!\u3002\uff01\uff1f\u061f\u0964][ '\")»”\u2019\u300d]*"
)
_IDEOGRAPH, _UNSPACED = re.compile(f"[{IDEOGRAPHS}]"), re.compile(f"[{UNSPACED}]")
# Thai and Lao write some vowels before their consonant, and some after it as letters.
_LEADS = re.compile("[\u0e40-\u0e44\u0ec0-\u0ec4\u17d2\u1039]")
_TRAILS = re.compile("[\u0e30\u0e32\u0e33\u0e46\u0eb0\u0eb2\u0eb3\u30fc\u3063\u3083\u3085\u3087]")


@dataclass(frozen=True, slots=True)
class _TimedWord:
    """A unit that a line break must not cut: a word with its signs, or a Chinese character."""

    text: str
    start: float
    end: float
    speaker: str | None = None
    space: str = " "  # before it


@dataclass(frozen=True, slots=True)
class Cue:
    """One or two lines, when they are shown, and who says them."""

    lines: tuple[str, ...]
    start: float
    end: float
    speaker: str | None = None


def cues_of(networks: Iterable[PunctuatedNetwork], names_speakers: bool = False) -> Iterator[Cue]:
    """Yield cues that never overlap. `names_speakers` puts each new speaker's name in the text.

    A list of networks is the whole speech, so its channels are merged in order of time, and each
    cue ends in time for the next. From an iterator more may come, so each network's cues are
    yielded at once.
    """
    finals: Iterable[PunctuatedNetwork] = (it for it in networks if it.text and not it.partial)
    batches: Iterable[list[list[_TimedWord]]]
    if isinstance(networks, Sequence):
        batches = [_merged(list(finals))]
    else:
        batches = (list(_phrases(words)) for words in _timed(finals))
    free_from, speaker = 0.0, None
    for phrases in batches:
        cues: list[Cue] = []
        for first, *rest in phrases:
            if names_speakers and first.speaker and first.speaker != speaker:
                first = replace(first, text=f"[{speaker_name(first.speaker)}]: {first.text}")
            speaker = first.speaker
            cues += _fitted([first, *rest])
        for cue, following in pairwise([*cues, Cue((), inf, inf)]):
            shown = _shown(cue, free_from, following.start)
            free_from = shown.end
            yield shown


def speaker_name(label: str | None) -> str:
    """Return a label as a viewer should see it, on one line."""
    name = " ".join((label or "").split())
    return f"Speaker {name}" if name.isdecimal() else name


def timed_words(network: PunctuatedNetwork) -> list[Word]:
    """Return the words of a network's text with their columns' times, or none if it has none."""
    timed = [
        Word(entry, column.start, column.end, column.speaker or network.speaker)
        for column in network.columns
        if (entry := max(column.arcs, key=itemgetter(1))[0])
        and (column.start, column.end) != (None, None)
    ]
    return with_times(network.text.split(), timed) if timed else []


def _merged(networks: Sequence[PunctuatedNetwork]) -> list[list[_TimedWord]]:
    """Return the phrases of all channels in order of time.

    If there are several channels, an unknown speaker is named after the channel.
    """
    phrases: list[list[_TimedWord]] = []
    for recording, run in groupby(networks, lambda network: recording_of(network.session)):
        channels: dict[str, list[PunctuatedNetwork]] = {}
        for network in run:
            channels.setdefault(network.session, []).append(network)
        recorded = []
        for session, own in channels.items():
            label = f"Channel {session.removeprefix(recording).lstrip('/') or 0}"
            if len(channels) > 1:
                own = [each.model_copy(update={"speaker": each.speaker or label}) for each in own]
            recorded += [phrase for words in _timed(own) for phrase in _phrases(words)]
        recorded.sort(key=lambda phrase: phrase[0].start)
        if phrases and recorded[0][0].start < phrases[-1][0].start:
            raise _refusal(own[0], _GOES_BACK)
        phrases += recorded
    return phrases


def _timed(networks: Iterable[PunctuatedNetwork]) -> Iterator[list[_TimedWord]]:
    """Yield each network's words, at times that never go back for its speaker."""
    untimed: list[PunctuatedNetwork] = []
    starts: dict[tuple[str, str | None], float] = {}  # of the last word of each voice
    recording, last = None, None
    for network in networks:
        if not (words := timed_words(network)):
            untimed.append(network)
            if len(untimed) > _MAX_UNTIMED:
                raise _refusal(untimed[0], _NO_TIMES)
            continue
        voice, latest = (network.session, network.speaker), last.start if last else 0
        if recording != recording_of(network.session):
            recording, starts = recording_of(network.session), {voice: latest}
        ordered = _in_order(
            network, words, max(starts.get(voice, 0), latest - _MAX_CROSSTALK_SECONDS)
        )
        start = ordered[0].start
        yield from _in_pause(untimed, min(last.end, start) if last else 0, start)
        yield ordered
        untimed, last = [], ordered[-1]
        starts[voice] = last.start
    if last:
        yield from _in_pause(untimed, last.end, inf)
    elif untimed:
        raise _refusal(untimed[0], _NO_TIMES)


def _in_order(network: PunctuatedNetwork, words: Sequence[Word], since: float) -> list[_TimedWord]:
    """Return the words with starts that never go back. Refuse times that go back too far."""
    known = [time for word in words for time in (word.start, word.end) if time is not None]
    if not known or min(known) < 0 or max(known) >= _MAX_HOURS * 3600:
        raise _refusal(network, f"captions need times from 0 to {_MAX_HOURS} hours")
    if known[0] < since - _MAX_OVERLAP_SECONDS or max(known) < since - _MIN_SECONDS:
        raise _refusal(network, _GOES_BACK)
    ordered = [_TimedWord("", since, max(since, known[0]), network.speaker)]
    for word in words:
        last = ordered[-1]
        start = last.end if word.start is None else max(word.start, last.start)
        end = max(start, word.end or 0)
        ordered.append(_TimedWord(word.text, start, end, word.speaker or last.speaker))
    return ordered[1:]


def _in_pause(
    networks: Sequence[PunctuatedNetwork], start: float, end: float
) -> Iterator[list[_TimedWord]]:
    """Fit untimed networks into a pause, giving each word at most a second."""
    if words := [(word, each.speaker) for each in networks for word in each.text.split()]:
        step = min(1, (end - start) / len(words))
        yield [
            _TimedWord(word, start + step * index, start + step * (index + 1), speaker)
            for index, (word, speaker) in enumerate(words)
        ]


def _refusal(network: PunctuatedNetwork, cause: str) -> InputError:
    return InputError(f"{network.session}, segment {network.seq + 1}: {cause}")


def _phrases(words: Sequence[_TimedWord]) -> Iterator[list[_TimedWord]]:
    """Cut the words into phrases, at each sentence's end, long pause and change of speaker."""
    for part in _apart_from_sounds(words):
        units = list(chain.from_iterable(map(_characters, _with_signs(part))))
        cuts = [
            index
            for index, (word, following) in enumerate(pairwise(units), 1)
            if _ENDS_SENTENCE.fullmatch(word.text)
            or following.start - word.end > _MAX_PAUSE_SECONDS
            or following.speaker != word.speaker
        ]
        phrases = [units[: cuts[0] if cuts else None]]
        for first, last in pairwise([*cuts, len(units)]):
            if _joins_previous(phrases[-1], units[first:last]):
                phrases[-1] += units[first:last]
            else:
                phrases.append(units[first:last])
        yield from phrases


def _joins_previous(phrase: list[_TimedWord], following: list[_TimedWord]) -> bool:
    """Tell whether a sentence joins the one before, because it is brief and fits on its line."""
    return (
        following[-1].end - phrase[-1].end < _MIN_SECONDS / 2
        and following[0].speaker == phrase[0].speaker
        and not OPENING_SIGN.match(following[0].text)  # such as the dash of another speaker
        and cell_len(_text(phrase + following)) <= _MAX_LINE_WIDTH
    )


def _apart_from_sounds(words: Sequence[_TimedWord]) -> list[Sequence[_TimedWord]]:
    """Cut the words around each sound label that lasts long enough for a cue of its own."""
    cuts, first = {0, len(words)}, 0
    for token in TRANSCRIPT_TOKEN.findall(" ".join(word.text for word in words)):
        last = first + len(token.split())
        if is_sound_label(token) and words[last - 1].end - words[first].start >= _MIN_SECONDS:
            cuts |= {first, last}
        first = last
    return [words[first:last] for first, last in pairwise(sorted(cuts))]


def _with_signs(words: Sequence[_TimedWord]) -> list[_TimedWord]:
    """Join each lone sign to its word, so that it gets no cue or line of its own."""
    joined: list[_TimedWord] = []
    opens = False
    for word in words:
        is_sign = not letters(word.text)
        is_opening = is_sign and (not joined or opens or bool(OPENING_SIGN.fullmatch(word.text)))
        text = f"{joined[-1].text} {word.text}" if joined else ""
        if text and (opens or (is_sign and not is_opening)) and cell_len(text) <= _MAX_LINE_WIDTH:
            last = joined.pop()
            word = _TimedWord(
                text, last.start, max(last.end, word.end), (word if opens else last).speaker
            )
        joined.append(word)
        opens = is_opening
    return joined


def _characters(word: _TimedWord) -> list[_TimedWord]:
    """Cut a script without spaces where a line may break. The pieces share the word's time."""
    text = word.text
    if not (
        _IDEOGRAPH.search(text) or (_UNSPACED.search(text) and cell_len(text) > _MAX_LINE_WIDTH)
    ):
        return [word]
    cuts = [index for index in range(1, len(text)) if _may_break(*text[index - 1 : index + 1])]
    step = (word.end - word.start) / len(text)
    return [
        _TimedWord(
            text[first:last],
            word.start + step * first,
            word.start + step * last,
            word.speaker,
            "" if first else word.space,
        )
        for first, last in pairwise([0, *cuts, len(text)])
    ]


def _may_break(before: str, after: str) -> bool:
    """Tell whether a line may break between two characters of a script without spaces.

    No line may begin with a mark or an accent, or end with an opening bracket.
    """
    first, second = map(unicodedata.category, (before, after))
    return (
        _UNSPACED.search(before + after) is not None
        and (second[0] in "LN" or second in ("Ps", "Pi"))
        and first not in ("Ps", "Pi", "Zs")
        and not (_LEADS.match(before) or _TRAILS.match(after))
    )


def _fitted(words: Sequence[_TimedWord]) -> Iterator[Cue]:
    """Yield a phrase's cues, halving it until the parts fit.

    Filling each cue in turn would leave a stray word for the last one.
    """
    start, end = words[0].start, max(word.end for word in words)
    lines = _lines(words)
    if lines and (end - start <= _MAX_SECONDS or len(words) == 1):
        yield Cue(lines, start, end, words[0].speaker)
        return
    margin = max(1, len(words) // 4)
    cut = min(
        range(margin, len(words) - margin + 1),
        key=lambda at: (_is_unmarked(words[at - 1]), not words[at].space, abs(2 * at - len(words))),
    )
    yield from _fitted(words[:cut])
    yield from _fitted(words[cut:])


def _lines(words: Sequence[_TimedWord]) -> tuple[str, ...]:
    """Return the words as one line, or as the two most even lines, or () if they need more."""
    if len(words) == 1 or cell_len(_text(words)) <= _MAX_LINE_WIDTH:
        return (_text(words),)
    if cell_len(_text(words)) > 2 * _MAX_LINE_WIDTH + 1:
        return ()
    breaks = []
    for at in range(1, len(words)):
        lines = _text(words[:at]), _text(words[at:])
        if (width := max(map(cell_len, lines))) <= _MAX_LINE_WIDTH:
            may_cut_a_word = not words[at].space and _is_unmarked(words[at - 1])
            breaks.append((may_cut_a_word, width, at, lines))
    return min(breaks)[-1] if breaks else ()


def _text(words: Sequence[_TimedWord]) -> str:
    return "".join(word.space + word.text for word in words).lstrip(" ")


def _is_unmarked(word: _TimedWord) -> bool:
    return unicodedata.category(word.text[-1])[0] in "LMN"


def _shown(cue: Cue, free_from: float, next_start: float) -> Cue:
    """Return a cue with the times at which it is shown: for a second or more, if there is time.

    It is cut short for the next cue, but not before the middle of its own speech.
    """
    start = max(cue.start, free_from)
    wanted = min(max(cue.end, cue.start + _MIN_SECONDS), start + _MAX_SECONDS)
    end = min(wanted, max(next_start, (cue.start + cue.end) / 2))
    return replace(cue, start=start, end=max(end, start + _SHORTEST_SECONDS))
