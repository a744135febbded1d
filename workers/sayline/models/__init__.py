"""The shipped model folders, and finding a model by its name or its path."""

from collections.abc import Collection
from pathlib import Path

from sayline_schemas.errors import InputError
from sayline_schemas.manifest import MANIFEST, ModelFolder, read_model

_HERE = Path(__file__).parent


def open_model(model: str | Path, kinds: Collection[str]) -> ModelFolder:
    """Read a shipped model by its name, or a model folder, and check that its kind is in `kinds`.

    A shipped model's name wins over a folder's. Write `./restaurant` to name the folder.
    """
    shipped = {manifest.parent.name: manifest.parent for manifest in _HERE.glob(f"*/{MANIFEST}")}
    path = shipped.get(model, Path(model)) if isinstance(model, str) else model
    if not path.is_dir():
        choices = ", ".join(sorted(shipped))
        raise InputError(f"{model}: no such model or file; give a path, or one of {choices}")
    folder = read_model(path)
    if folder.manifest.kind not in kinds:
        wanted = " or ".join(kinds)
        raise InputError(f"{model}: its kind is {folder.manifest.kind}; this needs {wanted}")
    return folder
