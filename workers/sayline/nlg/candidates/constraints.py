"""What the search may say next, so that most candidates are right by construction."""

from collections.abc import Callable
from functools import partial

import numpy as np

from sayline.nlg.candidates.gate import Gate
from sayline.nlg.knowledge.domain import Domain
from sayline.nlg.knowledge.vocabulary import EDGE, RARE, Floats, Ints, Vocabulary
from sayline.nlg.meaning import Meaning

Rule = Callable[[Floats, Ints, Floats], None]
"""Makes the costs of forbidden words infinite, given each text's last word and what is pending."""

# When a guarded word may come, as the value that `is_pending` must have for it.
_ONCE_SAID, _WHILE_PENDING, _NEVER = 0, 1, 2


class Constraints:
    """A word that has no place in an act is barred. The placeholders and the end are guarded.

    A placeholder may come while its slot is pending, after a word that it followed in training.
    A text may end once it has begun and nothing is pending.
    """

    def __init__(self, domain: Domain, vocabulary: Vocabulary, gate: Gate) -> None:
        self.unspeakable = np.zeros(len(vocabulary.words), np.float32)
        self.unspeakable[[RARE, *vocabulary.suffixes]] = np.inf  # "pricey -ly" alters a value
        self._owners = [(vocabulary.word_ids.get(w, RARE), o) for w, o in domain.words.items()]
        placeholders = [*vocabulary.placeholders.values()]
        self._guarded = np.array([*placeholders, EDGE])
        self._watched = np.vstack([gate.says[placeholders], gate.says.max(axis=0)]).T.copy()
        self._when = np.full((len(vocabulary.words), len(self._guarded)), _NEVER, np.float32)
        for column, slot in enumerate(vocabulary.placeholders):
            follows = domain.slot(slot).follows
            self._when[vocabulary.encode(follows), column] = _WHILE_PENDING
            self._when[EDGE, column] = _WHILE_PENDING if "." in follows else _NEVER
        self._when[:, -1] = _ONCE_SAID
        self._when[EDGE, -1] = _NEVER

    def on(self, meaning: Meaning) -> Rule:
        is_foreign, barred = meaning.topics.isdisjoint, self.unspeakable.copy()
        barred[[word for word, owners in self._owners if is_foreign(owners)]] = np.inf
        return partial(self._rule_out, barred)

    def _rule_out(self, barred: Floats, costs: Floats, last: Ints, pending: Floats) -> None:
        costs += barred
        is_pending = np.sign(pending.dot(self._watched))
        rows, columns = (is_pending != self._when.take(last, axis=0)).nonzero()
        costs[rows, self._guarded[columns]] = np.inf
