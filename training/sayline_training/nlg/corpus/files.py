"""Finding a corpus's files, and the reader for each."""

import re
from pathlib import Path

from sayline.files import name_of, read_lines
from sayline_schemas.errors import InputError
from sayline_training.nlg.corpus.records import read_records
from sayline_training.nlg.corpus.rows import Corpus, Row
from sayline_training.nlg.corpus.split import split
from sayline_training.nlg.corpus.table import read_table

_JSON = re.compile(r'(?:\s|#.*\n)*(?:\{\s*["}]|\[\s*[\[\]{"])')


def read_corpus(path: Path) -> Corpus:
    """Read a file, or a folder's `train` and `valid` files. With no `valid`, set rows aside."""
    if not path.is_dir():
        return split(read_rows(path))
    training = read_rows(find_part(path, "train"))
    if not _files_of(path, "valid"):
        return split(training)
    return Corpus(training, read_rows(find_part(path, "valid")))


def read_rows(path: Path) -> list[Row]:
    """Read one file of JSON, CSV or TSV. One that is named or begins like JSON is JSON."""
    content = "\n".join(read_lines(path))
    is_json = {".json", ".jsonl"} & set(path.suffixes) or _JSON.match(content)
    read = read_records if is_json else read_table
    if rows := list(read(path, content)):
        return rows
    raise InputError(f"{name_of(path)}: no rows; give at least one act and its text")


def read_handcrafted(path: Path) -> list[Row]:
    """Read an RNNLG file for its handcrafted texts, in place of the human ones."""
    return list(read_records(path, "\n".join(read_lines(path)), text_column=2))


def find_part(folder: Path, part: str) -> Path:
    """The folder's one file for a part, such as `test.json` or `test.csv.gz` for `test`."""
    files = _files_of(folder, part)
    if not files:
        raise InputError(f"{folder}: no {part}.json or {part}.csv here; name the file itself")
    if len(files) > 1:
        raise InputError(f"{folder}: both {files[0].name} and {files[1].name}; keep one of them")
    return files[0]


def _files_of(folder: Path, part: str) -> list[Path]:
    return sorted(folder.glob(f"{part}.*"))
