"""Reading a corpus, and setting some of its rows aside for validation."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from sayline.nlg.corpus import Row, read_rows
from sayline_schemas.errors import InputError

_SHARE = 0.1
_ENOUGH_ACTS = 20
_LARGEST_GROUP = 10
"""An act with more rows than this is never set aside, since callers often hear it."""


@dataclass(frozen=True)
class Corpus:
    """The rows to learn from, and the rows by which the best epoch is chosen."""

    training: list[Row]
    validation: list[Row]


def read_corpus(path: Path) -> Corpus:
    """Read a file, or a folder's `train` and `valid` files. With no `valid`, none is set aside."""
    if not path.is_dir():
        return Corpus(read_rows(path), [])
    training = read_rows(find_part(path, "train"))
    return Corpus(training, read_rows(find_part(path, "valid")) if _files_of(path, "valid") else [])


def find_part(folder: Path, part: str) -> Path:
    """Return the folder's one file for a part, such as `test.json` or `test.csv.gz`."""
    files = _files_of(folder, part)
    if not files:
        raise InputError(f"{folder}: no {part}.json or {part}.csv here; name the file itself")
    if len(files) > 1:
        raise InputError(f"{folder}: both {files[0].name} and {files[1].name}; keep one of them")
    return files[0]


def _files_of(folder: Path, part: str) -> list[Path]:
    return sorted(folder.glob(f"{part}.*"))


def split(rows: list[Row], seed: int = 0) -> Corpus:
    """Set aside about a tenth of the rows, chosen by their content and not by their order.

    Rows with the same act stay together, so that validation measures new acts. If there are too
    few acts for that, only rows with the same act and the same text stay together.
    """
    wanted = round(_SHARE * len(rows))
    aside = _choose(rows, _act_key, wanted, seed)
    if len(set(map(_act_key, rows))) < _ENOUGH_ACTS or len(aside) < wanted / 2:
        aside = _choose(rows, lambda row: f"{_act_key(row)} {row.text.strip()}", wanted, seed)
    return Corpus(
        training=[row for index, row in enumerate(rows) if index not in aside],
        validation=[row for index, row in enumerate(rows) if index in aside],
    )


def _choose(rows: list[Row], key: Callable[[Row], str], wanted: int, seed: int) -> set[int]:
    """Return the indices of up to `wanted` rows, in whole groups of one `key`.

    Groups are tried in the order of their hashes. One is passed over if training would be left
    with no row of some act type, or of some use of a slot.
    """
    groups = defaultdict(list)
    for index, row in enumerate(rows):
        groups[hashlib.sha256(f"{seed} {key(row)}".encode()).digest()].append(index)
    left = _uses(rows)
    chosen: set[int] = set()
    for _, group in sorted(groups.items()):
        if len(group) <= _LARGEST_GROUP and len(chosen) + len(group) <= wanted:
            taken = _uses(rows[index] for index in group)
            if all(left[use] > count for use, count in taken.items()):
                left.subtract(taken)
                chosen.update(group)
    return chosen


def _act_key(row: Row) -> str:
    return "|".join(f"{act.type}({';'.join(sorted(map(str, act.items)))})" for act in row.acts)


def _uses(rows: Iterable[Row]) -> Counter[object]:
    """Count how often the rows have each act type, and each use of a slot in it."""
    acts = [act for row in rows for act in row.acts]
    slots = [(act.type, i.slot, i.op, i.value is None) for act in acts for i in act.items]
    return Counter([*(act.type for act in acts), *slots])
