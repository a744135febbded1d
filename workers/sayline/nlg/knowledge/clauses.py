"""Cutting a wording into sentences and clauses, the units that a negation reaches over."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from sayline.nlg.knowledge import english
from sayline.nlg.meaning import Words


class Clause(NamedTuple):
    """The words between two joints, and the joints before them: `, and`, `that`, `if`."""

    joints: frozenset[str]
    words: Words

    @property
    def continues_list(self) -> bool:
        return bool(self.joints) and self.joints <= english.LIST_JOINTS


def sentences(words: Words) -> list[Words]:
    return [tuple(run) for stop, run in groupby(words, english.STOPS.__contains__) if not stop]


def clauses(sentence: Words) -> Iterator[Clause]:
    joints: frozenset[str] = frozenset()
    for is_joint, run in groupby(sentence, english.JOINTS.__contains__):
        if is_joint:
            joints = frozenset(run)
        else:
            yield Clause(joints, tuple(run))
