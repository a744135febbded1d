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

MAX_LINE_WIDTH = 42
"""In the cells of a terminal, of which a Chinese character takes two."""
MIN_SECONDS, MAX_SECONDS = 1, 7
SHORTEST_SECONDS = 0.25
"""What a cue gets even if the next one is due."""
MAX_PAUSE_SECONDS = 2
MAX_OVERLAP_SECONDS = 5
"""Of one speaker's segments. More than that is another recording, whose times begin again."""
MAX_CROSSTALK_SECONDS = 60
"""Likewise, of the segments of different speakers or channels."""
MAX_HOURS = 100
MAX_UNTIMED = 20
"""Segments in a row. Watson gives no times for a word or two that it only guessed at."""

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
class TimedWord:
    """What no line break may cut: a word with its signs, or a character of Chinese."""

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
    cue makes way for the next. Otherwise more may come, and a network's last cue leaves at once.
    """
    finals: Iterable[PunctuatedNetwork] = (it for it in networks if it.text and not it.partial)
    batches: Iterable[list[list[TimedWord]]]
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


def _merged(networks: Sequence[PunctuatedNetwork]) -> list[list[TimedWord]]:
    """Return the phrases of all channels by time. A channel stands in for an unknown speaker."""
    phrases: list[list[TimedWord]] = []
    for recording, run in groupby(networks, lambda network: recording_of(network.session)):
        channels: dict[str, list[PunctuatedNetwork]] = {}
        for network in run:
            channels.setdefault(network.session, []).append(network)
        its = []
        for session, own in channels.items():
            label = f"Channel {session.removeprefix(recording).lstrip('/') or 0}"
            if len(channels) > 1:
                own = [each.model_copy(update={"speaker": each.speaker or label}) for each in own]
            its += [phrase for words in _timed(own) for phrase in _phrases(words)]
        its.sort(key=lambda phrase: phrase[0].start)
        if phrases and its[0][0].start < phrases[-1][0].start:
            raise _refusal(own[0], _GOES_BACK)
        phrases += its
    return phrases


def _timed(networks: Iterable[PunctuatedNetwork]) -> Iterator[list[TimedWord]]:
    """Yield each network's words, at times that never go back for its speaker."""
    untimed: list[PunctuatedNetwork] = []
    starts: dict[tuple[str, str | None], float] = {}  # of the last word of each voice
    recording, last = None, None
    for network in networks:
        if not (words := timed_words(network)):
            untimed.append(network)
            if len(untimed) > MAX_UNTIMED:
                raise _refusal(untimed[0], _NO_TIMES)
            continue
        voice, latest = (network.session, network.speaker), last.start if last else 0
        if recording != recording_of(network.session):
            recording, starts = recording_of(network.session), {voice: latest}
        ordered = _in_order(
            network, words, max(starts.get(voice, 0), latest - MAX_CROSSTALK_SECONDS)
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


def _in_order(network: PunctuatedNetwork, words: Sequence[Word], since: float) -> list[TimedWord]:
    """A word that would begin before the one before it begins with it."""
    known = [time for word in words for time in (word.start, word.end) if time is not None]
    if not known or min(known) < 0 or max(known) >= MAX_HOURS * 3600:
        raise _refusal(network, f"captions need times from 0 to {MAX_HOURS} hours")
    if known[0] < since - MAX_OVERLAP_SECONDS or max(known) < since - MIN_SECONDS:
        raise _refusal(network, _GOES_BACK)
    ordered = [TimedWord("", since, max(since, known[0]), network.speaker)]
    for word in words:
        last = ordered[-1]
        start = last.end if word.start is None else max(word.start, last.start)
        end = max(start, word.end or 0)
        ordered.append(TimedWord(word.text, start, end, word.speaker or last.speaker))
    return ordered[1:]


def _in_pause(
    networks: Sequence[PunctuatedNetwork], start: float, end: float
) -> Iterator[list[TimedWord]]:
    """The words take a second each, or an even share of a pause that is too short for that."""
    if words := [(word, each.speaker) for each in networks for word in each.text.split()]:
        step = min(1, (end - start) / len(words))
        yield [
            TimedWord(word, start + step * index, start + step * (index + 1), speaker)
            for index, (word, speaker) in enumerate(words)
        ]


def _refusal(network: PunctuatedNetwork, cause: str) -> InputError:
    return InputError(f"{network.session}, segment {network.seq + 1}: {cause}")


def _phrases(words: Sequence[TimedWord]) -> Iterator[list[TimedWord]]:
    """No cue runs across the end of a sentence, a long pause, or a change of speaker."""
    for part in _apart_from_sounds(words):
        units = list(chain.from_iterable(map(_characters, _with_signs(part))))
        cuts = [
            index
            for index, (word, following) in enumerate(pairwise(units), 1)
            if _ENDS_SENTENCE.fullmatch(word.text)
            or following.start - word.end > MAX_PAUSE_SECONDS
            or following.speaker != word.speaker
        ]
        phrases = [units[: cuts[0] if cuts else None]]
        for first, last in pairwise([*cuts, len(units)]):
            if _is_afterthought(phrases[-1], units[first:last]):
                phrases[-1] += units[first:last]
            else:
                phrases.append(units[first:last])
        yield from phrases


def _is_afterthought(phrase: list[TimedWord], following: list[TimedWord]) -> bool:
    """Tell a sentence that would only flash by, and that fits on the line of the one before."""
    return (
        following[-1].end - phrase[-1].end < MIN_SECONDS / 2
        and following[0].speaker == phrase[0].speaker
        and not OPENING_SIGN.match(following[0].text)  # such as the dash of another speaker
        and cell_len(_text(phrase + following)) <= MAX_LINE_WIDTH
    )


def _apart_from_sounds(words: Sequence[TimedWord]) -> list[Sequence[TimedWord]]:
    """A sound label that lasts long enough for a cue of its own gets one."""
    cuts, first = {0, len(words)}, 0
    for token in TRANSCRIPT_TOKEN.findall(" ".join(word.text for word in words)):
        last = first + len(token.split())
        if is_sound_label(token) and words[last - 1].end - words[first].start >= MIN_SECONDS:
            cuts |= {first, last}
        first = last
    return [words[first:last] for first, last in pairwise(sorted(cuts))]


def _with_signs(words: Sequence[TimedWord]) -> list[TimedWord]:
    """Join each lone sign to its word, so that it neither makes a cue nor stands on a line."""
    joined: list[TimedWord] = []
    opens = False
    for word in words:
        is_sign = not letters(word.text)
        is_opening = is_sign and (not joined or opens or bool(OPENING_SIGN.fullmatch(word.text)))
        text = f"{joined[-1].text} {word.text}" if joined else ""
        if text and (opens or (is_sign and not is_opening)) and cell_len(text) <= MAX_LINE_WIDTH:
            last = joined.pop()
            word = TimedWord(
                text, last.start, max(last.end, word.end), (word if opens else last).speaker
            )
        joined.append(word)
        opens = is_opening
    return joined


def _characters(word: TimedWord) -> list[TimedWord]:
    """Cut a script without spaces where a line may break. The pieces share the word's time."""
    text = word.text
    if not (
        _IDEOGRAPH.search(text) or (_UNSPACED.search(text) and cell_len(text) > MAX_LINE_WIDTH)
    ):
        return [word]
    cuts = [index for index in range(1, len(text)) if _may_break(*text[index - 1 : index + 1])]
    step = (word.end - word.start) / len(text)
    return [
        TimedWord(
            text[first:last],
            word.start + step * first,
            word.start + step * last,
            word.speaker,
            "" if first else word.space,
        )
        for first, last in pairwise([0, *cuts, len(text)])
    ]


def _may_break(before: str, after: str) -> bool:
    """No line begins with a mark or an accent, or ends with an opening bracket."""
    first, second = map(unicodedata.category, (before, after))
    return (
        _UNSPACED.search(before + after) is not None
        and (second[0] in "LN" or second in ("Ps", "Pi"))
        and first not in ("Ps", "Pi", "Zs")
        and not (_LEADS.match(before) or _TRAILS.match(after))
    )


def _fitted(words: Sequence[TimedWord]) -> Iterator[Cue]:
    """Halve a phrase until its parts fit. Filling each cue in turn would leave a stray word."""
    start, end = words[0].start, max(word.end for word in words)
    lines = _lines(words)
    if lines and (end - start <= MAX_SECONDS or len(words) == 1):
        yield Cue(lines, start, end, words[0].speaker)
        return
    margin = max(1, len(words) // 4)
    cut = min(
        range(margin, len(words) - margin + 1),
        key=lambda at: (_is_unmarked(words[at - 1]), not words[at].space, abs(2 * at - len(words))),
    )
    yield from _fitted(words[:cut])
    yield from _fitted(words[cut:])


def _lines(words: Sequence[TimedWord]) -> tuple[str, ...]:
    """Return one line, or the two most even ones, or none if two are too few."""
    if len(words) == 1 or cell_len(_text(words)) <= MAX_LINE_WIDTH:
        return (_text(words),)
    if cell_len(_text(words)) > 2 * MAX_LINE_WIDTH + 1:
        return ()
    breaks = []
    for at in range(1, len(words)):
        lines = _text(words[:at]), _text(words[at:])
        if (width := max(map(cell_len, lines))) <= MAX_LINE_WIDTH:
            may_cut_a_word = not words[at].space and _is_unmarked(words[at - 1])
            breaks.append((may_cut_a_word, width, at, lines))
    return min(breaks)[-1] if breaks else ()


def _text(words: Sequence[TimedWord]) -> str:
    return "".join(word.space + word.text for word in words).lstrip(" ")


def _is_unmarked(word: TimedWord) -> bool:
    return unicodedata.category(word.text[-1])[0] in "LMN"


def _shown(cue: Cue, free_from: float, next_start: float) -> Cue:
    """Keep a cue for a second if it may. It gives up half its time at most to an overlap."""
    start = max(cue.start, free_from)
    wanted = min(max(cue.end, cue.start + MIN_SECONDS), start + MAX_SECONDS)
    end = min(wanted, max(next_start, (cue.start + cue.end) / 2))
    return replace(cue, start=start, end=max(end, start + SHORTEST_SECONDS))
