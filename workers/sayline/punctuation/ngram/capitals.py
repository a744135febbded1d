"""The words that an n-gram model writes with capitals wherever they stand."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import Self

import numpy as np

from sayline.punctuation.model import Case, Ids

_FILE = "capitals.txt"


class Capitals:
    """Written forms, such as `I`, `Berlin` and `NATO`, which training learns from its text."""

    def __init__(self, forms: Iterable[str]) -> None:
        self._forms = tuple(forms)
        self._cases = {  # NumPy reads plain numbers three times as fast as an enumeration's
            form.lower(): int(Case.UPPER if form.isupper() else Case.CAPITALISED)
            for form in self._forms
        }

    def cases(self, words: Sequence[str]) -> Ids:
        return np.fromiter(map(self._cases.get, words, repeat(int(Case.AS_GIVEN))), np.int64)

    def to_files(self) -> dict[str, bytes]:
        return {_FILE: "".join(f"{form}\n" for form in self._forms).encode()}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Self:
        """A model folder need not have the file."""
        return cls(files.get(_FILE, b"").decode().split())
