"""Scoring a generator on a corpus: the RNNLG scores, and an audit of the meaning.

The audit finds faults that BLEU and slot errors miss: swapped roles, dropped failures and invented
questions. It learns from the texts of the file that is scored, which training never saw. It shares
no code and no phrase list with the check, so it can find the check's mistakes.
"""

import hashlib
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from sayline.nlg.corpus import Row, read_rows
from sayline.nlg.generator import Generator, Utterance
from sayline_schemas.acts import Act, format_acts
from sayline_schemas.errors import InputError
from sayline_training.nlg.corpus import find_part
from sayline_training.nlg.rnnlg_scores import TOP, Benchmark, Faults, Mode, Report

_SWAPPED_ROLES = "swapped roles"
_DROPPED_FAILURES = "dropped failures"
_INVENTED_QUESTIONS = "invented questions"
_KINDS = (_SWAPPED_ROLES, _DROPPED_FAILURES, _INVENTED_QUESTIONS)

_FAILURE_TYPE = re.compile(r"fail|error|cant|no_?(match|offer|book|result)|sold_?out", re.I)
_ASKING_TYPE = re.compile(r"^\?|req|ask|conf|select|offer_?(intent|book)|repeat", re.I)
_BAD_NEWS = re.compile(
    r"\b(sorry|apolog\w+|afraid|un(able|fortunately|successful|available)|fail\w*|error|problem"
    r"|issue|wrong|no|not|none|nothing|cannot|sold out|\w+n't)\b"
)
_CLEAR_ODDS = math.log(20)
_LEAST_TEXTS = 5
_SELDOM = 0.2
_TYPICAL = 0.4
_ANY_QUESTION = (
    "what which do would are is will be you your like want need prefer looking to the a of for in "
    "on at and or"
)

_Context = tuple[str, ...]

_SHOWN = 5
_LIMITS = """\
Roles, failures and questions are judged by this file's own texts, not by the model's check.
They cannot show a mistake that the texts share, a wrong yes or no, or bad grammar, and they know
failures only in English. To be sure, read the output of `sayline wordings`."""


class Finding(NamedTuple):
    """A wording that seems to say something else than its row's act."""

    kind: str
    place: str
    text: str


@dataclass(frozen=True)
class Evaluation(Report):
    """The RNNLG scores and the audit's findings.

    `templates` is the share of rows with a plain sentence. `faults` counts, for each kind of
    finding, the rows with one in any of their five best texts. `signature` says what was scored.
    """

    templates: float
    faults: dict[str, int]
    findings: list[Finding]
    signature: str

    def __str__(self) -> str:
        one, five = self.top1, self.top5
        table = [
            ("", "top 1", "top 5"),
            ("BLEU", f"{one.bleu:.4f}", f"{five.bleu:.4f}"),
            ("slot errors", _share(one.slot_errors), _share(five.slot_errors)),
            ("values missing", _share(one.values_missing), _share(five.values_missing)),
            *((kind, "", f"{count} rows") for kind, count in self.faults.items()),
            ("plain sentences", f"{self.templates:.2%} of rows", ""),
            ("five distinct texts", "", f"{self.five_distinct:.2%} of rows"),
        ]
        lines = [f"{name:<21}{left:<24}{right}".rstrip() for name, left, right in table]
        found = (f"{place}: {kind}: {text!r}" for kind, place, text in self.findings[:_SHOWN])
        return "\n".join([*lines, *found, _LIMITS, self.signature])


def evaluate(generator: Generator, corpus: Path, split: str) -> Evaluation:
    """Score a model on a file, or on a folder's file for the split."""
    rows = read_rows(find_part(corpus, split) if corpus.is_dir() else corpus)
    mode = _mode_of(rows)
    said = [_say(generator, row) for row in rows]
    outputs = [[each.raw if mode == "raw" else each.text for each in best] for best in said]
    audit = Audit(rows)
    findings = [
        finding
        for row, best in zip(rows, said, strict=True)
        for each in best
        for finding in audit.findings(row, each.text)
    ]
    return Evaluation(
        **vars(Benchmark(rows, mode).score(outputs)),
        templates=sum("plain" in best[0].origins for best in said) / len(rows),
        faults={kind: len({f.place for f in findings if f.kind == kind}) for kind in _KINDS},
        findings=findings,
        signature=f"model:{generator.id}|data:{_checksum(rows)}|rows:{len(rows)}"
        f"|protocol:rnnlg|mode:{mode}|version:{version('sayline')}",
    )


class Audit:
    """Compares wordings with how a file's own texts speak of each slot, and when they ask."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._mentions: Counter[str] = Counter()
        self._contexts: Counter[tuple[str, _Context]] = Counter()
        self._asks: defaultdict[frozenset[str], list[bool]] = defaultdict(list)
        self._requests: defaultdict[frozenset[str], list[set[str]]] = defaultdict(list)
        for row in rows:
            for slot, contexts in _contexts(row.acts, row.text).items():
                self._mentions[slot] += 1
                self._contexts.update((slot, context) for context in contexts)
            self._asks[_types(row.acts)].append("?" in row.text)
            if asked := _asked(row.acts):
                self._requests[asked].append(_words(row.text))
        items = {(i.slot, i.value) for row in rows for act in row.acts for i in act.items}
        self._variety = Counter(slot for slot, value in items if value)

    def findings(self, row: Row, text: str) -> Iterator[Finding]:
        """Yield what is wrong with a wording of a row's act."""
        if self._swaps_roles(row.acts, text):
            yield Finding(_SWAPPED_ROLES, row.location, text)
        fails = any(_FAILURE_TYPE.search(act.type) for act in row.acts)
        if fails and not _BAD_NEWS.search(text.lower()):
            yield Finding(_DROPPED_FAILURES, row.location, text)
        if self._invents_question(row.acts, text):
            yield Finding(_INVENTED_QUESTIONS, row.location, text)

    def _swaps_roles(self, acts: Sequence[Act], text: str) -> bool:
        """Whether two values each stand among the words that the file uses for the other."""
        contexts = _contexts(acts, text)

        def gain(slot: str, other: str) -> float:
            return sum(self._fit(other, each) - self._fit(slot, each) for each in contexts[slot])

        known = [slot for slot in contexts if self._is_known(slot)]
        gains = ((gain(one, other), gain(other, one)) for one, other in combinations(known, 2))
        return any(min(pair) > 0 and sum(pair) > _CLEAR_ODDS for pair in gains)

    def _is_known(self, slot: str) -> bool:
        """Whether a slot has enough texts, and more than one value, to have a role."""
        return self._mentions[slot] >= _LEAST_TEXTS and self._variety[slot] > 1

    def _fit(self, slot: str, context: _Context) -> float:
        """Return how well a context suits a slot. One that no slot has suits all alike."""
        return math.log(self._contexts[slot, context] / self._mentions[slot] + 0.05)

    def _invents_question(self, acts: Sequence[Act], text: str) -> bool:
        """Whether a text asks where the file's texts seldom do, or asks for another slot."""
        if asked := _asked(acts):
            return self._asks_for_more(asked, _words(text))
        asks = self._asks[_types(acts)]
        may_ask = any(_ASKING_TYPE.search(act.type) for act in acts)
        return "?" in text and not may_ask and sum(asks) <= _SELDOM * len(asks)

    def _asks_for_more(self, asked: frozenset[str], words: set[str]) -> bool:
        """Whether a word is typical of other requests, and absent from those for these slots."""
        own = [text for slots, some in self._requests.items() if slots <= asked for text in some]
        is_known = all(len(self._requests.get(frozenset([s]), ())) >= _LEAST_TEXTS for s in asked)
        foreign = words.difference(_ANY_QUESTION.split(), *own) if is_known else ()
        return any(
            sum(word in text for text in some) >= max(_TYPICAL * len(some), _LEAST_TEXTS)
            for some in self._requests.values()
            for word in foreign
        )


def _types(acts: Sequence[Act]) -> frozenset[str]:
    return frozenset(act.type for act in acts)


def _asked(acts: Sequence[Act]) -> frozenset[str]:
    return frozenset(item.slot for act in acts for item in act.items if item.value is None)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _contexts(acts: Sequence[Act], text: str) -> dict[str, list[_Context]]:
    """Return the words around each value that a text has once, and only one slot has."""
    items = [(i.slot, i.value.lower()) for act in acts for i in act.items if i.value]
    values, slots = Counter(v for _, v in items), Counter(s for s, _ in items)
    text = text.lower()
    found: list[str | None] = []
    for slot, value in sorted(items, key=lambda item: -len(item[1])):
        text, mentions = re.subn(rf"(?<![\w\0]){re.escape(value)}(?!\w)", f" \0{len(found)} ", text)
        found.append(slot if mentions == values[value] == slots[slot] == 1 else None)
    tokens = ["", "", *re.findall(r"\0\d+|'s|\w+", text), ""]
    words = ["*" if token.startswith("\0") else token for token in tokens]
    return {
        name: [("before", words[at - 1]), ("before", *words[at - 2 : at]), ("after", words[at + 1])]
        for at, token in enumerate(tokens)
        if token.startswith("\0") and (name := found[int(token[1:])])
    }


def _mode_of(rows: list[Row]) -> Mode:
    """Return `raw` if few texts have a capital, or a final mark joined to the last word."""
    written = sum(
        row.text != row.text.lower() or row.text.split()[-1][1:].endswith((".", "?", "!"))
        for row in rows
    )
    return "raw" if written <= len(rows) / 10 else "natural"


def _say(generator: Generator, row: Row) -> list[Utterance]:
    try:
        return generator.alternatives(row.acts)[:TOP]
    except InputError as error:
        raise InputError(f"{row.location}: {error}") from None


def _checksum(rows: list[Row]) -> str:
    content = "\n".join(f"{format_acts(row.acts)}\t{row.text.strip()}" for row in rows)
    return hashlib.sha256(content.encode()).hexdigest()[:8]


def _share(faults: Faults) -> str:
    return f"{faults.rate:.2%} ({faults.count}/{faults.items})"
