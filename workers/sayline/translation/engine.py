"""Translating texts with CTranslate2, and limiting the work that one network may cause.

The work is counted, not timed, so every machine refuses the same networks. No other module of the
workers imports CTranslate2.
"""

import json
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sayline.extras import needing
from sayline.translation.limits import (
    MAX_NETWORK_ARCS,
    MAX_NETWORK_TOKENS,
    MAX_NETWORK_WORDS,
    MAX_SENTENCE_TOKENS,
    MAX_STEPS,
    MAX_TOKENS_SIDE_BY_SIDE,
    TOKENS_TO_DOUBLE_A_STEP,
)
from sayline.translation.sources import Source, consensus_text
from sayline_schemas.errors import InputError
from sayline_schemas.networks import Column

SOURCE_PIECES, TARGET_PIECES = "source.spm", "target.spm"
_END = "</s>"
_SPACE = "\N{LOWER ONE EIGHTH BLOCK}"  # as SentencePiece writes it
_BEAM = 2
MAX_BATCH = 64


@dataclass(frozen=True, slots=True)
class Target:
    """A translation, and the log of its probability given its source.

    `unplaced` are the words of the source that could be neither translated nor copied. `steps` is
    the number of decoder steps that its search took.
    """

    text: str
    log_probability: float
    unplaced: tuple[str, ...] = ()
    steps: int = field(default=0, compare=False)


class Engine:
    """A converted model that runs on one thread. `prefix` is the tokens that give it its task.

    If `folder` holds the files, the weights are read from there, which saves a copy in memory.
    """

    def __init__(
        self, files: Mapping[str, bytes], prefix: Sequence[str], folder: Path | None = None
    ) -> None:
        with needing("translation"):
            import ctranslate2
            from sentencepiece import SentencePieceProcessor
        self._prefix = list(prefix)
        self._source = SentencePieceProcessor(model_proto=files[SOURCE_PIECES])
        self._target = SentencePieceProcessor(model_proto=files[TARGET_PIECES])
        vocabulary = files.get("shared_vocabulary.json") or files["source_vocabulary.json"]
        self._vocabulary = frozenset(json.loads(vocabulary))
        self._model = ctranslate2.Translator(
            str(folder or "model"),
            files=None if folder else dict(files),
            compute_type="auto",
            intra_threads=1,
        )

    def tokens_of(self, text: str) -> list[str]:
        return [*self._prefix, *self._source.encode(text, out_type=str), _END]

    def can_read(self, word: str) -> bool:
        """Tell whether a word reaches the model unchanged. `10⁶` would reach it as `106`."""
        pieces = self._source.encode(word, out_type=str)
        if not self._vocabulary.issuperset(pieces):
            return False
        is_mark = len(word) == 1 and unicodedata.category(word).startswith("P")
        return is_mark or _text_of(self._source.decode(pieces)) == word

    def translate(self, texts: Sequence[str], max_steps: int = MAX_SENTENCE_TOKENS) -> list[Target]:
        """Translate the texts as one batch. A result that was cut short has `steps > max_steps`."""
        sources = list(map(self.tokens_of, texts))
        longest = max(map(len, sources))
        _check_sentence_length(longest)
        results = self._model.translate_batch(
            sources,
            max_batch_size=MAX_BATCH,
            beam_size=_BEAM,
            num_hypotheses=_BEAM,  # the longest shows when the search ended
            length_penalty=1,  # without it, the beam favours a translation that stops early
            return_scores=True,
            disable_unk=True,
            max_decoding_length=min(3 * longest + 10, MAX_SENTENCE_TOKENS, max_steps),
        )
        return [self._target_of(each.hypotheses, each.scores[0]) for each in results]

    def _target_of(self, hypotheses: list[list[str]], mean_score: float) -> Target:
        lengths = [len(tokens) + 1 for tokens in hypotheses]  # and END
        text = _text_of(self._target.decode(hypotheses[0]))
        return Target(text, mean_score * lengths[0], steps=max(lengths))


def _check_sentence_length(tokens: int) -> None:
    """Refuse a sentence that is so long that the model would silently cut it short."""
    if tokens > MAX_SENTENCE_TOKENS:
        raise InputError(f"a sentence of {tokens:,} tokens; the limit is {MAX_SENTENCE_TOKENS}")


def _text_of(decoded: str) -> str:
    """Turn any SentencePiece space signs that are left in a decoded text into spaces.

    OPUS-MT copies a name in the source's pieces, which the target's decoder does not join.
    """
    return " ".join(decoded.replace(_SPACE, " ").split())


def check_network(columns: Sequence[Column], text: str) -> None:
    """Refuse a network whose paths would take too long to find."""
    if sum(len(word.split()) or 1 for each in columns for word, _ in each.arcs) > MAX_NETWORK_ARCS:
        raise _limit_error(MAX_NETWORK_ARCS, "arcs")
    if max(len(each.split()) for each in (text, consensus_text(columns))) > MAX_NETWORK_WORDS:
        raise _limit_error(MAX_NETWORK_WORDS, "words")


def check_tokens(engine: Engine, sentences: Sequence[Sequence[Source]]) -> None:
    """Refuse sentences that would take too long to translate. Each counts by its longest path."""
    lengths = [max(len(engine.tokens_of(path.text)) for path in paths) for paths in sentences]
    _check_sentence_length(max(lengths, default=0))
    if sum(lengths) > MAX_NETWORK_TOKENS:
        raise _limit_error(MAX_NETWORK_TOKENS, "tokens")


class MeteredEngine:
    """An engine for one network. It raises `InputError` once `MAX_STEPS` steps are used up."""

    def __init__(self, engine: Engine) -> None:
        self.can_read = engine.can_read
        self._engine = engine
        self._steps_left: float = MAX_STEPS

    def translate(self, texts: Sequence[str]) -> list[Target]:
        """Translate the texts. They are decoded side by side, so only the longest is charged."""
        longest = max(len(self._engine.tokens_of(text)) for text in texts)
        if len(texts) > 1 and longest > MAX_TOKENS_SIDE_BY_SIDE:
            return [target for text in texts for target in self.translate([text])]
        weight = 1 + longest / TOKENS_TO_DOUBLE_A_STEP
        targets = self._engine.translate(texts, max(1, int(self._steps_left / weight)))
        self._steps_left -= weight * max(target.steps for target in targets)
        if self._steps_left < 0:
            raise _limit_error(MAX_STEPS, "steps of the decoder")
        return targets


def _limit_error(limit: int, what: str) -> InputError:
    return InputError(f"over {limit:,} {what}; send the speech as a stream")
