"""Learning what each phrase of a corpus stands for, and what it is evidence of.

Both go by the rows that a phrase occurs in. A phrase *stands for* what nearly all of its rows
have, beyond what its shorter phrases and its placeholders stand for already. It is *evidence* of
a fact if, besides, it tells of the fact in rows where no commoner phrase does. So "another bus"
stands for a failure, but only "unable" is evidence of one.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from sayline.nlg import english
from sayline.nlg.check import required_evidence, rival_topic
from sayline.nlg.domain import Domain
from sayline.nlg.meaning import COPIED, Words, placeholder, slot_of
from sayline.nlg.phrases import LONGEST, START, STOPS, Condition, Phrase, Phrases, phrases_in
from sayline_training.nlg.delexicalise import Example
from sayline_training.nlg.tokenise import MARKS

Flags = NDArray[np.bool_]

_PRECISION = 0.88
_LEAST_RATIO = 12.0
"""The log-likelihood ratio, G², that a phrase and a topic need."""
_LEAST_RATIO_OF_WORD = 8.0
"""Lower, since a rare word may well name a fact, and tying it down costs little."""
_MOST_ALTERNATIVES = 3
_LEAST_GAIN = 4.0
_LEAST_RELATIVE_RATE = 0.15
_LEAST_UNEXPLAINED = 0.2
_TELLING = 5
"""A phrase tells a slot from its rival if it is this many times likelier with the slot."""
_LEAST_TELLING_ROWS = 5
"""Fewer may be one writer's shorthand."""
_LEAST_MISLEADING_ROWS = 8
_MOSTLY = 0.5
_USUAL_PHRASE = 0.1
_USUAL_TOPIC = 0.9
_SMALL_CORPUS = 1_000

_NEVER: Condition = frozenset()


class _Table:
    """Which rows each phrase occurs in, and which topics each row has."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.rows: defaultdict[Words, list[int]] = defaultdict(list)
        for number, example in enumerate(examples):
            for phrase in dict.fromkeys(p for _, p in phrases_in(example.words, example.mark)):
                self.rows[phrase].append(number)
        held = [example.meaning.topics for example in examples]
        self.topics = sorted(frozenset().union(*held))
        self.columns = {topic: column for column, topic in enumerate(self.topics)}
        self.holds = np.array([[topic in topics for topic in self.topics] for topics in held])


def learn_phrases(examples: Sequence[Example], domain: Domain) -> Phrases:
    """Describe every phrase that more than one row has."""
    table = _Table(examples)
    common = sorted((words for words, rows in table.rows.items() if len(rows) > 1), key=len)
    stands_for = _conditions(table, common, domain)
    evidence: defaultdict[Words, set[str]] = defaultdict(set)
    for words, topic in _evidence(table, common, examples, domain):
        evidence[words].add(topic)
        if not domain.slot(topic.partition("=")[0]).constant:
            stands_for[words].add(frozenset([topic]))
    for words, role in _roles(table, domain):
        if role:
            evidence[words].add(role)
        else:
            stands_for[words] = {_NEVER}
    for words, topic in _markers(table, stands_for, domain):
        evidence[words].add(topic)
    for words, topic in _namesakes(table.rows, examples):
        stands_for[words].add(frozenset([topic]))
    return {
        words: Phrase(tuple(sorted(stands_for[words], key=sorted)), frozenset(evidence[words]))
        for words in stands_for.keys() | evidence.keys()
    }


def list_phrases(examples: Sequence[Example], learned: Phrases, barred: set[str]) -> Phrases:
    """List the phrases of the rows that were kept, but for `barred` words, with their usage.

    In a large corpus, a short phrase that only one row has is likely to be a slip.
    """
    table = _Table(examples)
    least = 1 if len(examples) < _SMALL_CORPUS else 2

    @cache
    def chances(usual: bytes) -> int:
        return int(table.holds[:, np.frombuffer(usual, np.bool_)].all(axis=1).sum())

    listed: Phrases = {}
    for words in sorted(table.rows, key=len):
        rows = table.rows[words]
        parts = [part for part in (words[:-1], words[1:]) if part not in ((), (START,))]
        is_attested = len(rows) >= least or len(words) == LONGEST
        if is_attested and barred.isdisjoint(words) and all(part in listed for part in parts):
            usage = 0.0
            if len(rows) > 1:  # one row proves nothing
                usual = table.holds[rows].mean(axis=0) >= _USUAL_TOPIC
                rate = (len(rows) - 1) / max(chances(usual.tobytes()), len(rows))
                usage = 1 - (1 - rate) ** 2
            listed[words] = learned.get(words, Phrase())._replace(usage=usage)
    return listed


def list_openings(examples: Sequence[Example], learned: Phrases, barred: set[str]) -> Phrases:
    """List how some examples open. For ones made from rows, the rest is listed already."""
    found = (each for example in examples for each in phrases_in(example.words, example.mark))
    return {w: learned.get(w, Phrase()) for at, w in found if at == 0 and barred.isdisjoint(w)}


def _conditions(
    table: _Table, phrases: Sequence[Words], domain: Domain
) -> defaultdict[Words, set[Condition]]:
    """What each phrase stands for. Shorter ones come first, and longer ones inherit from them."""
    # Whatever is said of a name can be said of "it", and a constant is true in every turn.
    names = (domain.subject, f"{domain.subject}={COPIED}")
    is_free = np.array(
        [topic in names or domain.slot(topic.partition("=")[0]).constant for topic in table.topics]
    )

    @cache
    def eligible(conditions: frozenset[Condition]) -> tuple[Flags, NDArray[np.float64]]:
        """The topics of the rows that meet the conditions, and each one's share of those rows."""
        meets = np.ones(len(table.holds), np.bool_)
        for condition in conditions:
            meets &= table.holds[:, [table.columns[topic] for topic in condition]].any(axis=1)
        return meets, table.holds[meets].sum(axis=0) / max(meets.sum(), 1)

    own: defaultdict[Words, set[Condition]] = defaultdict(set)
    implied: defaultdict[Words, frozenset[Condition]] = defaultdict(frozenset)
    for words in phrases:
        if len(words) == 1 and (slot := slot_of(words[0])):
            implied[words] = frozenset([frozenset([slot])])
            continue
        implied[words] = implied[words[:-1]] | implied[words[1:]]
        if words[-1] in STOPS:  # many acts may end on a word, though one does so most often
            continue
        meets, base = eligible(implied[words])
        held = table.holds[[row for row in table.rows[words] if meets[row]]] & ~is_free
        if len(held) < 2 or not (columns := _alternatives(held, base)):
            continue
        hits = int(held[:, columns].any(axis=1).sum())
        chance = float(table.holds[:, columns][meets].any(axis=1).mean())
        least = _LEAST_RATIO_OF_WORD if len(words) == 1 else _LEAST_RATIO
        # The commoner the topics are anyway, and the more of them, the fewer rows may lack them.
        is_bound = 1 - hits / len(held) <= (1 - _PRECISION) * (1 - chance) / len(columns)
        if is_bound and _ratio(hits, len(held), chance) >= least:
            # Words that mostly report a success do so wherever else a writer slipped them in.
            successes = [c for c in columns if table.topics[c].endswith("success()")]
            is_report = held[:, successes].any(axis=1).mean() >= _MOSTLY
            condition = frozenset(table.topics[c] for c in (successes if is_report else columns))
            own[words].add(condition)
            implied[words] |= {condition}
    return own


def _alternatives(held: Flags, base: NDArray[np.float64]) -> list[int]:
    """The topic that best explains a phrase's rows, and any others that explain the rest."""
    columns: list[int] = []
    least_rate = 0.0
    while len(held) > 1 and len(columns) < _MOST_ALTERNATIVES:
        hits = held.sum(axis=0)
        rates = hits / np.maximum(base, 1e-9)
        gains = hits * np.log(np.maximum(rates, 1e-9) / len(held)) * (rates >= least_rate)
        if gains[best := int(gains.argmax())] < _LEAST_GAIN or hits[best] < 2:
            break
        least_rate = least_rate or _LEAST_RELATIVE_RATE * rates[best]
        columns.append(best)
        held = held[~held[:, best]]
    return columns


def _ratio(hits: int, rows: int, chance: float) -> float:
    """G² for so many hits in so many rows, against a chance of each. Too few hits give 0."""
    if hits <= chance * rows:
        return 0.0
    outcomes = ((hits, chance), (rows - hits, 1 - chance))
    return 2 * sum(count * math.log(count / rows / share) for count, share in outcomes if count)


def _evidence(
    table: _Table, phrases: Sequence[Words], examples: Sequence[Example], domain: Domain
) -> Iterator[tuple[Words, str]]:
    """For each topic that needs evidence, the phrases that cover its rows, chosen greedily."""
    needing = defaultdict(set)
    for number, example in enumerate(examples):
        for topic in required_evidence(example.meaning, domain):
            needing[topic].add(number)
    plain = [words for words in phrases if not any(map(slot_of, words)) and _has_word(words)]
    precisions = np.array([table.holds[table.rows[words]].mean(axis=0) for words in plain])
    for topic, unexplained in sorted(needing.items()):
        name = topic.partition("=")[0]
        if domain.slot(name).constant:
            noun = domain.slot(name).worded[0]
            yield from ((words, topic) for words in ((noun,), (f"{noun}s",)))
        elif topic in table.columns and plain:
            column = table.columns[topic]
            chance = float(table.holds[:, column].mean())
            precise = [plain[at] for at in np.flatnonzero(precisions[:, column] >= _PRECISION)]
            rows = {words: set(table.rows[words]) for words in precise}
            yield from ((words, topic) for words in _cover(rows, unexplained, chance))


def _cover(rows: dict[Words, set[int]], unexplained: set[int], chance: float) -> Iterator[Words]:
    """Single words go first: they tell of a fact, where longer phrases may only go with it."""
    while counts := {
        words: count
        for words, some in rows.items()
        if (count := len(some & unexplained)) >= max(_LEAST_UNEXPLAINED * len(some), 2)
        and _ratio(count, count, chance) >= _LEAST_RATIO
    }:
        best = max(counts, key=lambda words: (len(words) == 1, counts[words]))
        yield best
        unexplained = unexplained - rows[best]
        rows = {words: rows[words] for words in counts}


def _roles(table: _Table, domain: Domain) -> Iterator[tuple[Words, str | None]]:
    """Phrases that tell a slot from a rival, with that topic; and with None, ones that mislead.

    Each phrase is held against its twin, in which the two slots have changed places.
    """
    counts: Counter[Words] = Counter()
    for words, rows in table.rows.items():
        counts[_swapped(words, "", "")] += len(rows)
    for words in table.rows:
        plain = _swapped(words, "", "")
        for at, slot in enumerate(map(slot_of, words)):
            for rival in domain.slot(slot).rivals if slot and _has_word(words) else ():
                assert slot
                rate = counts[plain] / counts[(placeholder(slot),)]
                twins = counts[_swapped(words, slot, rival)]
                twin_rate = twins / max(counts[(placeholder(rival),)], 1)
                if rate >= _TELLING * twin_rate:
                    if counts[plain] >= _LEAST_TELLING_ROWS and _could_tell(words, at):
                        yield words, rival_topic(slot, rival)
                elif twins >= _LEAST_MISLEADING_ROWS and twin_rate >= _TELLING * rate:
                    yield from [(words, None)] if at == len(words) - 1 else []


def _markers(
    table: _Table, stands_for: Mapping[Words, set[Condition]], domain: Domain
) -> Iterator[tuple[Words, str]]:
    """Words that mark one of two rivals from afar, as in "the return flight arrives at <time>".

    Such a word may not be said of the other rival, so that one's usual phrases are enough for it.
    """
    rows = {slot: set(table.rows.get((placeholder(slot),), ())) for slot in domain.slots}
    markers = defaultdict(list)
    for words, conditions in stands_for.items():
        if len(words) > 1 or not _has_content(words):
            continue
        for slot, rival in permutations(rows, 2):
            is_bound = any(slot in each and rival not in each for each in conditions)
            if is_bound and rival in domain.slot(slot).rivals:
                own, other = rows[slot] - rows[rival], rows[rival] - rows[slot]
                marked, stray = (len(some.intersection(table.rows[words])) for some in (own, other))
                is_usual = marked >= max(_MOSTLY * len(own), _LEAST_TELLING_ROWS)
                if is_usual and len(other) >= _TELLING * (stray + 1):
                    markers[slot, rival].append(words)
    for (slot, rival), found in markers.items():
        yield from ((words, rival_topic(slot, rival)) for words in found)
        least = _USUAL_PHRASE * len(rows[rival])
        for words, some in table.rows.items():
            if placeholder(rival) in words and len(some) >= least and _has_content(words):
                yield words, rival_topic(rival, slot)


def _could_tell(words: Words, at: int) -> bool:
    """Whether a listener could learn a value's role from a phrase. "<time> and it" is a habit."""
    return _has_content(words) or (at > 0 and words[at - 1] in english.PREPOSITIONS)


def _has_content(words: Words) -> bool:
    return _has_word(word for word in words if word not in english.FUNCTION_WORDS)


def _namesakes(
    phrases: Iterable[Words], examples: Sequence[Example]
) -> Iterator[tuple[Words, str]]:
    """Phrases that spell the one word in which two worded values differ, and the value's topic.

    Writers say "your one way ticket" from what they saw earlier in the call. If `BookOnewayFlight`
    and `BookRoundtripFlight` are both values, that is a claim, which only the first may make.
    """
    names = {}
    for example in examples:
        worded = {fact.value: fact.feature for fact in example.meaning.facts}
        for item in (item for act in example.row.acts for item in act.items):
            if feature := worded.get((item.value or "").lower()):
                words = english.spaced(item.value or "").split()
                names[feature] = {word.removesuffix("s") for word in words}
    topics = {
        min(names[one] - names[other]): one
        for one, other in permutations(names, 2)
        if len(names[one] - names[other]) == 1 and len(names[one] & names[other]) > 1
    }
    spelled = ((words, "".join(words).replace("-", "")) for words in phrases)
    return ((words, topics[letters]) for words, letters in spelled if letters in topics)


def _swapped(words: Words, one: str, other: str) -> Words:
    """A phrase with two slots exchanged, and with no difference between 1 and other values."""
    slots = (slot_of(word) for word in words)
    exchange = {one: other, other: one}
    return tuple(
        placeholder(exchange.get(slot, slot)) if slot else word
        for word, slot in zip(words, slots, strict=True)
    )


def _has_word(words: Iterable[str]) -> bool:
    return any(word not in MARKS and word != START and not slot_of(word) for word in words)
