"""Translating texts, with CTranslate2. No other module imports it."""

import json
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sayline.extras import needing
from sayline_schemas.errors import InputError

SOURCE_PIECES, TARGET_PIECES = "source.spm", "target.spm"
END = "</s>"
_SPACE = "\N{LOWER ONE EIGHTH BLOCK}"  # as SentencePiece writes it
BEAM = 2
MAX_TOKENS = 500  # the models have 512 positions
MAX_BATCH = 64


@dataclass(frozen=True, slots=True)
class Target:
    """A translation, and the log of its probability given its source.

    `unplaced` are the words of the source that could be neither translated nor copied.
    """

    text: str
    log_probability: float
    unplaced: tuple[str, ...] = ()


class Engine:
    """A converted model, on one thread. `prefix` is the tokens that tell it what to do."""

    def __init__(self, files: Mapping[str, bytes], prefix: Sequence[str]) -> None:
        with needing("translation"):
            import ctranslate2
            from sentencepiece import SentencePieceProcessor
        self._prefix = list(prefix)
        self._source = SentencePieceProcessor(model_proto=files[SOURCE_PIECES])
        self._target = SentencePieceProcessor(model_proto=files[TARGET_PIECES])
        vocabulary = files.get("shared_vocabulary.json") or files["source_vocabulary.json"]
        self._vocabulary = frozenset(json.loads(vocabulary))
        self._model = ctranslate2.Translator(
            "model", files=dict(files), compute_type="auto", intra_threads=1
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

    def translate(self, texts: Sequence[str]) -> list[Target]:
        """Translate the texts as one batch."""
        sources = list(map(self.tokens_of, texts))
        longest = max(map(len, sources))
        if longest > MAX_TOKENS:  # the engine would cut it short without a word
            raise InputError(f"a sentence of {longest:,} tokens; the limit is {MAX_TOKENS}")
        results = self._model.translate_batch(
            sources,
            max_batch_size=MAX_BATCH,
            beam_size=BEAM,
            length_penalty=1,  # or the beam favours a translation that stops early
            return_scores=True,
            disable_unk=True,
            max_decoding_length=min(3 * longest + 10, MAX_TOKENS),
        )
        return [self._target_of(each.hypotheses[0], each.scores[0]) for each in results]

    def _target_of(self, tokens: list[str], mean_score: float) -> Target:
        text = _text_of(self._target.decode(tokens))
        return Target(text, mean_score * (len(tokens) + 1))  # and END


def _text_of(decoded: str) -> str:
    """OPUS-MT copies a name in the source's pieces, which the target's decoder does not join."""
    return " ".join(decoded.replace(_SPACE, " ").split())
