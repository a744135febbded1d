"""Upgrading a generator's folder from format 1, whose check parsed English, to the phrase list.

Format 1 kept no corpus. Its `usage.npz` has every run of three words that training saw, with the
topics that the run came with, and its `domain.json` has the words that name each slot.
"""

import io
import json
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from sayline.nlg import model
from sayline.nlg.domain import ActType, Domain, Slot, Templates
from sayline.nlg.meaning import ASKED, COPIED, DONTCARE, UNKNOWN, Words, slot_of, special
from sayline.nlg.networks import RESERVED, Vocabulary
from sayline.nlg.phrases import START, STOPS, Condition, Phrase, Phrases, format_phrases
from sayline_schemas.errors import InputError, describe
from sayline_schemas.manifest import ModelFolder, read_model, write_model

_BACKUP = "format-1"

_USAGE = "usage.npz"
_LONGEST = 3
_BITS = 15
_NEGATIONS = {"no", "not", "cannot", "without", "non", "unable", "nothing", "none"}
_SIGNS = {
    "denial": _NEGATIONS,
    "exclusion": {"only", "except", "besides", "other"},
    "generality": {"all", "every", "each"},
    DONTCARE: {"care", "matter", "any", "mind", "preference", "regardless", "all"},
    UNKNOWN: {"know", "information", "info", "unknown"},
}
"""The words by which format 1 knew what a text does."""


class _OldSlot(BaseModel):
    label: str = ""
    names: Words = ()
    constant: bool = False
    paraphrases: dict[str, Words] = {}
    values: Words = ()
    ordinary: Words = ()


class _OldAct(BaseModel):
    needs: Words = ()
    always: Words = ()
    most: dict[str, int] = {}
    kinds: Words = ()


class _OldDomain(BaseModel):
    subject: str | None = None
    counter: str | None = None
    slots: dict[str, _OldSlot] = {}
    acts: dict[str, _OldAct] = {}
    words: dict[str, Words] = {}
    templates: Templates = {}

    def topic(self, name: str) -> str:
        """Add `()` to the name of an act type, which format 1 wrote as it wrote a slot."""
        is_type = "=" not in name and name not in self.slots
        return f"{name}()" if is_type else name


def upgrade(path: Path) -> ModelFolder:
    """Rewrite a folder in the present format. Its old files are kept in a folder inside it."""
    folder = read_model(path)
    if folder.manifest.kind != model.KIND or folder.manifest.format >= model.FORMAT:
        return folder
    old = _read_old_domain(folder)
    vocabulary = Vocabulary.model_validate_json(folder.files[model.VOCABULARY])
    vocabulary = vocabulary.model_copy(update={"cues": _cues(old, vocabulary)})
    phrases = _phrases(old, _runs(folder.files[_USAGE], vocabulary, old))
    files = {name: content for name, content in folder.files.items() if name != _USAGE} | {
        model.DOMAIN: _domain(old).model_dump_json(indent=1, exclude_defaults=True).encode(),
        model.VOCABULARY: vocabulary.model_dump_json().encode(),
        model.PHRASES: format_phrases(phrases).encode(),
    }
    try:
        shutil.copytree(path, path / _BACKUP, ignore=lambda *_: [_BACKUP], dirs_exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; upgrade a copy that you may write") from None
    manifest = folder.manifest.model_copy(update={"format": model.FORMAT})
    upgraded = write_model(path, manifest, files, editable=[model.DOMAIN, model.PHRASES])
    (path / _USAGE).unlink()
    return upgraded


def owners_bans(path: Path) -> dict[str, Words]:
    """Return the bans of the model in a folder, in either format, for training to keep."""
    if not (file := path / model.DOMAIN).exists():
        return {}
    try:
        fields = json.loads(file.read_bytes())
        unconditional = {word: () for word, owners in fields.get("words", {}).items() if not owners}
        return Domain(bans=unconditional | fields.get("bans", {})).bans
    except (ValueError, AttributeError, TypeError):
        raise InputError(f"{file}: its bans cannot be read; mend it or delete it") from None


def _read_old_domain(folder: ModelFolder) -> _OldDomain:
    try:
        return _OldDomain.model_validate_json(folder.files[model.DOMAIN].decode("utf-8-sig"))
    except ValidationError as error:
        raise InputError(f"{folder.path / model.DOMAIN}: {describe(error)}") from None


def _domain(old: _OldDomain) -> Domain:
    """Convert a domain. A word that belonged to some facts is banned in acts without them."""
    slots = {
        name: Slot(label=slot.label, worded=tuple(slot.paraphrases), constant=slot.constant)
        for name, slot in old.slots.items()
    }
    acts = {
        name: ActType(
            asks="question" in act.needs and name != "compare",
            most=act.most,
            always=act.always,
            kinds=act.kinds,
        )
        for name, act in old.acts.items()
    }
    return Domain(
        subject=old.subject,
        counter=old.counter,
        bans={word: tuple(map(old.topic, owners)) for word, owners in old.words.items()},
        templates=old.templates,
        slots=slots,
        acts=acts,
    )


def _cues(old: _OldDomain, vocabulary: Vocabulary) -> dict[str, Words]:
    """Return the words that closed each feature's gate while the networks were trained."""
    cues = {}
    for feature in vocabulary.features:
        name, _, value = feature.partition("=")
        if value not in (COPIED, "") and (slot := old.slots.get(name)):
            words = [phrase.rpartition(" ")[2] for phrase in slot.paraphrases.get(value, ())]
            cues[feature] = (*words, *(slot.names if special(value) or value == ASKED else ()))
    return cues


def _runs(
    content: bytes, vocabulary: Vocabulary, old: _OldDomain
) -> Iterator[tuple[Words, set[str], float]]:
    """Yield each run within a sentence, with the topics that it came with and its rate."""
    usage = np.load(io.BytesIO(content))
    topics = list(map(old.topic, usage["topics"].tolist()))
    needs = np.unpackbits(usage["needs"], axis=1, count=len(topics))
    for code, flags, rate in zip(usage["codes"].tolist(), needs, usage["rates"], strict=True):
        digits = [code >> _BITS * place & (1 << _BITS) - 1 for place in reversed(range(4))]
        words = [vocabulary.words[digit - 1] for digit in digits if digit]
        opens, closes = words[0] in (RESERVED[0], *STOPS), words[-1] in (RESERVED[0], *STOPS)
        inner = words[opens : len(words) - closes]
        if inner and len(words) <= _LONGEST and {*RESERVED, *STOPS}.isdisjoint(inner):
            needed = {topics[column] for column in flags.nonzero()[0]}
            endings: list[Words] = [(".",), ("?",)] if closes else [()]
            for ending in endings:
                yield (*[START] * opens, *inner, *ending), needed, float(rate)


def _phrases(old: _OldDomain, runs: Iterator[tuple[Words, set[str], float]]) -> Phrases:
    slots = old.slots.values()
    values = {tuple(v.split()) for slot in slots for v in slot.values if v not in slot.ordinary}
    phrases: Phrases = {(".",): Phrase(), ("?",): Phrase()}
    found = {words: (needs, rate) for words, needs, rate in runs}
    # Format 1 dropped the shorter runs that only one text had, but not those of three words.
    parts = {w[start:end] for w in found for start in range(3) for end in range(start + 1, 4)}
    for words in sorted(parts - {(), (START,)} - phrases.keys()):
        needs, rate = found.get(words, (set(), 0.0))
        is_number = not slot_of(words[-1]) and any(map(str.isdigit, words[-1]))
        evidence = frozenset(_evidence(words, needs, old))
        if words[-1][0] != "-" and (evidence or not (words in values or is_number)):
            phrases[words] = Phrase(tuple(_conditions(evidence, old)), evidence, rate)
    return phrases


def _evidence(words: Words, needs: set[str], old: _OldDomain) -> Iterator[str]:
    """Yield the topics that a run came with, if it has format 1's words for them."""
    for name, slot in old.slots.items():
        is_named = not {*slot.names}.isdisjoint(words)
        if is_named and (len(words) == 1 or any(n.startswith(f"{name}=") for n in needs)):
            yield name
        for value, phrases in slot.paraphrases.items():
            if " ".join(words) in phrases:
                yield from (name, f"{name}={value}")
        if is_named:
            yield from (n for n in needs if n.startswith(f"{name}=") and not n.endswith(COPIED))
        elif f"{name}={ASKED}" in needs and len(words) == _LONGEST:
            yield f"{name}={ASKED}"
    for value in (DONTCARE, UNKNOWN):
        if len(words) == 1 and words[0] in _SIGNS[value]:
            yield f"*={value}"
    for topic in (topic for topic in needs if topic.endswith("()")):
        traits = [t for t in old.acts.get(topic[:-2], _OldAct()).needs if t in _SIGNS]
        is_own = any(old.words.get(word) == (topic[:-2],) for word in words)
        if any(_SIGNS[trait] & {*words} for trait in traits) if traits else is_own:
            yield topic


def _conditions(evidence: frozenset[str], old: _OldDomain) -> Iterator[Condition]:
    """Yield the values that a run is evidence of. The bans cover slots and types."""
    for topic in sorted(evidence):
        name, _, value = topic.partition("=")
        if value and name in old.slots and not old.slots[name].constant:
            yield frozenset([topic])
