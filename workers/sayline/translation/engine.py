"""Translating texts, with CTranslate2. No other module imports it."""

import json
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sayline.extras import needing
from sayline.translation.limits import MAX_SENTENCE_TOKENS
from sayline_schemas.errors import InputError

SOURCE_PIECES, TARGET_PIECES = "source.spm", "target.spm"
END = "</s>"
_SPACE = "\N{LOWER ONE EIGHTH BLOCK}"  # as SentencePiece writes it
BEAM = 2
MAX_BATCH = 64


@dataclass(frozen=True, slots=True)
class Target:
    """A translation, and the log of its probability given its source.

    `unplaced` are the words of the source that could be neither translated nor copied. `steps` is
    how long the search for it went on, in tokens.
    """

    text: str
    log_probability: float
    unplaced: tuple[str, ...] = ()
    steps: int = field(default=0, compare=False)


class Engine:
    """A converted model, on one thread. `prefix` is the tokens that tell it what to do.

    If the files are in a `folder`, the weights are read from there, which saves a copy in memory.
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
        return [*self._prefix, *self._source.encode(text, out_type=str), END]

    def can_read(self, word: str) -> bool:
        """Tell whether the model gets a word as it is: `10⁶` would reach it as `106`."""
        pieces = self._source.encode(word, out_type=str)
        if not self._vocabulary.issuperset(pieces):
            return False
        is_mark = len(word) == 1 and unicodedata.category(word).startswith("P")
        return is_mark or _text_of(self._source.decode(pieces)) == word

    def translate(self, texts: Sequence[str], max_steps: int = MAX_SENTENCE_TOKENS) -> list[Target]:
        """Translate the texts as one batch. One that is cut short has over `max_steps` steps."""
        sources = list(map(self.tokens_of, texts))
        longest = max(map(len, sources))
        check_sentence_length(longest)
        results = self._model.translate_batch(
            sources,
            max_batch_size=MAX_BATCH,
            beam_size=BEAM,
            num_hypotheses=BEAM,  # the longest shows when the search ended
            length_penalty=1,  # or the beam favours a translation that stops early
            return_scores=True,
            disable_unk=True,
            max_decoding_length=min(3 * longest + 10, MAX_SENTENCE_TOKENS, max_steps),
        )
        return [self._target_of(each.hypotheses, each.scores[0]) for each in results]

    def _target_of(self, hypotheses: list[list[str]], mean_score: float) -> Target:
        lengths = [len(tokens) + 1 for tokens in hypotheses]  # and END
        text = _text_of(self._target.decode(hypotheses[0]))
        return Target(text, mean_score * lengths[0], steps=max(lengths))


def check_sentence_length(tokens: int) -> None:
    """Refuse a sentence that the model would cut short without a word."""
    if tokens > MAX_SENTENCE_TOKENS:
        raise InputError(f"a sentence of {tokens:,} tokens; the limit is {MAX_SENTENCE_TOKENS}")


def _text_of(decoded: str) -> str:
    """OPUS-MT copies a name in the source's pieces, which the target's decoder does not join."""
    return " ".join(decoded.replace(_SPACE, " ").split())
