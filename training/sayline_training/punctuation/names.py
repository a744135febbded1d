"""What a manifest calls the files that a model learned from."""

import os
from collections.abc import Sequence
from pathlib import Path


def short_names(paths: Sequence[Path]) -> dict[Path, str]:
    """Name files from the folder that they share, so that a manifest holds no machine's paths."""
    shared = os.path.commonpath([path.resolve().parent for path in paths])
    return {path: path.resolve().relative_to(shared).as_posix() for path in paths}
