"""Setting rows aside for validation, where a corpus has not done so itself."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from sayline_training.nlg.corpus.rows import Corpus, Row

_SHARE = 0.1
_ENOUGH_ACTS = 20


def split(rows: list[Row], seed: int = 0) -> Corpus:
    """Set aside about a tenth. Which rows depends on what they say, not on order or format.

    Rows with the same act stay together, so that validation measures acts that are new. With too
    few acts for that, only rows with the same text as well do.
    """
    wanted = round(_SHARE * len(rows))
    aside = _choose(rows, _turn, wanted, seed)
    if len(set(map(_turn, rows))) < _ENOUGH_ACTS or len(aside) < wanted / 2:
        aside = _choose(rows, lambda row: f"{_turn(row)} {row.text.strip()}", wanted, seed)
    return Corpus(
        training=[row for index, row in enumerate(rows) if index not in aside],
        validation=[row for index, row in enumerate(rows) if index in aside],
    )


def _choose(rows: list[Row], key: Callable[[Row], str], wanted: int, seed: int) -> set[int]:
    """Take whole groups, in the order of their hashes, that fit and that training can spare."""
    groups = defaultdict(list)
    for index, row in enumerate(rows):
        groups[hashlib.sha256(f"{seed} {key(row)}".encode()).digest()].append(index)
    left = _lessons(rows)
    chosen: set[int] = set()
    for _, group in sorted(groups.items()):
        if len(chosen) + len(group) <= wanted:
            taken = _lessons(rows[index] for index in group)
            if all(left[lesson] > count for lesson, count in taken.items()):
                left.subtract(taken)
                chosen.update(group)
    return chosen


def _turn(row: Row) -> str:
    return "|".join(f"{act.type}({';'.join(sorted(map(str, act.items)))})" for act in row.acts)


def _lessons(rows: Iterable[Row]) -> Counter[object]:
    """How often the rows show each act type, and each use of a slot in it."""
    acts = [act for row in rows for act in row.acts]
    uses = [(act.type, i.slot, i.op, i.value is None) for act in acts for i in act.items]
    return Counter([*(act.type for act in acts), *uses])
