"""Read and write model folders: `manifest.json`, and the files that it lists with checksums."""

import hashlib
import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated

from pydantic import BaseModel, ConfigDict, JsonValue, StringConstraints, ValidationError

from sayline_schemas.errors import InputError, describe

FORMAT_VERSION = 2
MANIFEST = "manifest.json"

FileName = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$")]


class TrainingData(BaseModel):
    """What a model learned from, and whom to thank for it."""

    model_config = ConfigDict(frozen=True)

    sources: tuple[str, ...] = ()
    credit: str = ""


class Manifest(BaseModel):
    """What a model is and how it was made.

    `files` maps each file to its SHA-256, or to null if it is for the model's user to edit.
    """

    model_config = ConfigDict(frozen=True)

    format: int = FORMAT_VERSION
    kind: str
    name: str
    data: TrainingData = TrainingData()
    settings: dict[str, JsonValue] = {}
    scores: dict[str, float] = {}
    files: dict[FileName, str | None] = {}


@dataclass(frozen=True)
class ModelFolder:
    """A model folder read into memory, every file checked against the manifest."""

    path: Path
    manifest: Manifest
    files: Mapping[str, bytes]

    @property
    def id(self) -> str:
        """The name and a hash of all that decides the model's output: `restaurant@3f9a1c`."""
        checksums = {name: _checksum(content) for name, content in self.files.items()}
        content = json.dumps(
            [self.manifest.kind, self.manifest.settings, checksums], sort_keys=True
        )
        return f"{self.manifest.name}@{_checksum(content.encode())[:6]}"


def read_model(path: Path) -> ModelFolder:
    """Read a model folder. One that is incomplete, altered or too new is refused."""
    manifest = _read_manifest(path / MANIFEST)
    files = {name: _read(path / name) for name in manifest.files}
    for name, checksum in manifest.files.items():
        if checksum not in (None, _checksum(files[name])):
            raise InputError(f"{path / name}: the checksum is wrong; copy or train the model again")
    return ModelFolder(path, manifest, files)


def write_model(
    path: Path, manifest: Manifest, files: Mapping[str, bytes], editable: Collection[str] = ()
) -> ModelFolder:
    """Write a model folder. The manifest goes last, so that half a model never loads."""
    checksums = {
        name: None if name in editable else _checksum(files[name]) for name in sorted(files)
    }
    manifest = manifest.model_copy(update={"files": checksums})
    prepare_folder(path, files)
    for name, content in files.items():
        (path / name).write_bytes(content)
    (path / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
    return read_model(path)


def prepare_folder(path: Path, names: Collection[str] = ()) -> None:
    """Create a folder, and raise `InputError` if a model cannot safely be written there.

    Trainers call this first, so that they fail before the training and not after it.
    """
    try:
        path.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=path).close()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; choose another folder") from None
    try:
        _read_manifest(path / MANIFEST)
    except InputError:  # only an older model may be written over
        for file in (path / name for name in (MANIFEST, *names)):
            if file.exists():
                raise InputError(f"{file}: it would be lost; choose another folder") from None


def _read_manifest(path: Path) -> Manifest:
    try:
        manifest = Manifest.model_validate_json(_read(path))
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}; copy or train the model again") from None
    if manifest.format > FORMAT_VERSION:
        raise InputError(f"{path}: format {manifest.format} is newer than this Sayline; upgrade it")
    return manifest


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; give a whole model folder") from None


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
