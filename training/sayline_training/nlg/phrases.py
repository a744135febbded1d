"""Learning what each phrase of a corpus stands for, and what it is evidence of.

Both are learned from the rows that a phrase occurs in. A topic is an act type, a slot, or a slot
with a value. A phrase *stands for* the topics that nearly all of its rows have, beyond those of
its shorter phrases and its placeholders. It is also *evidence* of a fact if it says the fact in
rows where no commoner phrase does. So "another bus" stands for a failure, but only "unable" is
evidence of one.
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

_Flags = NDArray[np.bool_]

_PRECISION = 0.88
_LEAST_RATIO = 12.0
"""The log-likelihood ratio, G², that a phrase and a topic need."""
_LEAST_RATIO_OF_WORD = 8.0
"""The same for a single word. It is lower, since a rare word may well name a fact."""
_MOST_ALTERNATIVES = 3
_LEAST_GAIN = 4.0
_LEAST_RELATIVE_RATE = 0.15
_LEAST_UNEXPLAINED = 0.2
_TELLING = 5
"""A phrase tells a slot from its rival if it is this many times likelier with the slot."""
_LEAST_TELLING_ROWS = 5
"""It also needs this many rows, since fewer may be one writer's shorthand."""
_LEAST_MISLEADING_ROWS = 8
_MOSTLY = 0.5
_USUAL_PHRASE = 0.1
_USUAL_TOPIC = 0.9
_SMALL_CORPUS = 1_000

_NEVER: Condition = frozenset()


class _Occurrences:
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
    table = _Occurrences(examples)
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
    for words, topic in _value_names(table.rows, examples):
        stands_for[words].add(frozenset([topic]))
    return {
        words: Phrase(tuple(sorted(stands_for[words], key=sorted)), frozenset(evidence[words]))
        for words in stands_for.keys() | evidence.keys()
    }


def list_phrases(examples: Sequence[Example], learned: Phrases, barred: set[str]) -> Phrases:
    """List the phrases of the examples with their usage, except those with a `barred` word.

    In a large corpus, a short phrase that only one row has is left out as a likely slip.
    """
    table = _Occurrences(examples)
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
            if len(rows) > 1:  # one row is too few to give a rate
                usual = table.holds[rows].mean(axis=0) >= _USUAL_TOPIC
                rate = (len(rows) - 1) / max(chances(usual.tobytes()), len(rows))
                usage = 1 - (1 - rate) ** 2
            listed[words] = learned.get(words, Phrase())._replace(usage=usage)
    return listed


def list_openings(examples: Sequence[Example], learned: Phrases, barred: set[str]) -> Phrases:
    """List the phrases with which the examples open, except those with a `barred` word.

    It is for parts that were cut from rows, whose other phrases are already listed.
    """
    found = (each for example in examples for each in phrases_in(example.words, example.mark))
    return {w: learned.get(w, Phrase()) for at, w in found if at == 0 and barred.isdisjoint(w)}


def _conditions(
    table: _Occurrences, phrases: Sequence[Words], domain: Domain
) -> defaultdict[Words, set[Condition]]:
    """Return what each phrase stands for. Longer phrases inherit from their shorter ones."""
    # Whatever is said of a name can be said of "it", and a constant is true in every turn.
    names = (domain.subject, f"{domain.subject}={COPIED}")
    is_free = np.array(
        [topic in names or domain.slot(topic.partition("=")[0]).constant for topic in table.topics]
    )

    @cache
    def eligible(conditions: frozenset[Condition]) -> tuple[_Flags, NDArray[np.float64]]:
        """Return which rows meet the conditions, and each topic's share of those rows."""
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
        if words[-1] in STOPS:  # a word at the end of a sentence may end other acts too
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
        if is_bound and _g_squared(hits, len(held), chance) >= least:
            # Words that mostly report a success stand only for that, whatever other rows have.
            successes = [c for c in columns if table.topics[c].endswith("success()")]
            is_report = held[:, successes].any(axis=1).mean() >= _MOSTLY
            condition = frozenset(table.topics[c] for c in (successes if is_report else columns))
            own[words].add(condition)
            implied[words] |= {condition}
    return own


def _alternatives(held: _Flags, base: NDArray[np.float64]) -> list[int]:
    """Return the topic that best explains a phrase's rows, and any that explain the rest."""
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


def _g_squared(hits: int, rows: int, chance: float) -> float:
    """Return G² for `hits` in `rows`, against a `chance` of each. Too few hits give 0."""
    if hits <= chance * rows:
        return 0.0
    outcomes = ((hits, chance), (rows - hits, 1 - chance))
    return 2 * sum(count * math.log(count / rows / share) for count, share in outcomes if count)


def _evidence(
    table: _Occurrences, phrases: Sequence[Words], examples: Sequence[Example], domain: Domain
) -> Iterator[tuple[Words, str]]:
    """For each topic that needs evidence, yield the phrases that cover its rows."""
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
    """Choose phrases greedily until the unexplained rows are covered.

    Single words go first, since they name a fact, where a longer phrase may only occur with it.
    """
    while counts := {
        words: count
        for words, some in rows.items()
        if (count := len(some & unexplained)) >= max(_LEAST_UNEXPLAINED * len(some), 2)
        and _g_squared(count, count, chance) >= _LEAST_RATIO
    }:
        best = max(counts, key=lambda words: (len(words) == 1, counts[words]))
        yield best
        unexplained = unexplained - rows[best]
        rows = {words: rows[words] for words in counts}


def _roles(table: _Occurrences, domain: Domain) -> Iterator[tuple[Words, str | None]]:
    """Yield each phrase that tells a slot from a rival, with that topic, or None if it misleads.

    Each phrase is compared with its twin, in which the two slots have changed places.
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
    table: _Occurrences, stands_for: Mapping[Words, set[Condition]], domain: Domain
) -> Iterator[tuple[Words, str]]:
    """Yield words that mark one of two rivals from afar: "the *return* flight is at <time>".

    The other rival never has the marker, so its own usual phrases count as evidence for it.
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
    """Return whether a phrase could show a value's role. "<time> and it" could not."""
    return _has_content(words) or (at > 0 and words[at - 1] in english.PREPOSITIONS)


def _has_content(words: Words) -> bool:
    return _has_word(word for word in words if word not in english.FUNCTION_WORDS)


def _value_names(
    phrases: Iterable[Words], examples: Sequence[Example]
) -> Iterator[tuple[Words, str]]:
    """Yield phrases that spell the one word in which two worded values differ, with the topic.

    Writers say "your one way ticket" from what they saw earlier in the call. If `BookOnewayFlight`
    and `BookRoundtripFlight` are both values, only an act with the first may say so.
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
    """Return a phrase with two slots exchanged, and one placeholder for 1 and other values."""
    slots = (slot_of(word) for word in words)
    exchange = {one: other, other: one}
    return tuple(
        placeholder(exchange.get(slot, slot)) if slot else word
        for word, slot in zip(words, slots, strict=True)
    )


def _has_word(words: Iterable[str]) -> bool:
    return any(word not in MARKS and word != START and not slot_of(word) for word in words)
