"""What both kinds of training ask of their texts: the marks, the words, and the files' names."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from sayline.punctuation.spelling import KNOWN_MARKS
from sayline_schemas.errors import InputError

# A dash or an ellipsis parts two words even with no space around it.
_BREAK = re.compile(r"(--+|\.\.\.+|[\N{EM DASH}\N{HORIZONTAL ELLIPSIS}])")


def check_marks(marks: str) -> None:
    """Refuse a set of marks that no model can have."""
    if not marks or len(set(marks) & set(KNOWN_MARKS)) < len(marks):
        raise InputError(f"marks {marks!r}: give some of {''.join(KNOWN_MARKS)}")


def written_words(line: str) -> list[str]:
    """The words of a line, each with the signs around it."""
    return _BREAK.sub(r"\1 ", line).split()


def short_names(paths: Sequence[Path]) -> dict[Path, str]:
    """Name files from the folder that they share, so that a manifest holds no machine's paths."""
    shared = os.path.commonpath([path.resolve().parent for path in paths])
    return {path: path.resolve().relative_to(shared).as_posix() for path in paths}
