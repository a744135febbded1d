"""Step 2: translating texts, with CTranslate2. No other module imports it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sayline.extras import needing
from sayline_schemas.errors import InputError

SOURCE_PIECES, TARGET_PIECES = "source.spm", "target.spm"
END = "</s>"
BEAM = 2
MAX_TOKENS = 500  # the models have 512 positions
MAX_BATCH = 64


@dataclass(frozen=True, slots=True)
class Target:
    """A translation, and the log of its probability given its source."""

    text: str
    log_probability: float


class Engine:
    """A converted model, on one thread. `prefix` is the tokens that tell it what to do."""

    def __init__(self, files: Mapping[str, bytes], prefix: Sequence[str]) -> None:
        with needing("translation"):
            import ctranslate2
            from sentencepiece import SentencePieceProcessor
        self._prefix = list(prefix)
        self._source = SentencePieceProcessor(model_proto=files[SOURCE_PIECES])
        self._target = SentencePieceProcessor(model_proto=files[TARGET_PIECES])
        self._model = ctranslate2.Translator(
            "model", files=dict(files), compute_type="auto", intra_threads=1
        )

    def tokens_of(self, text: str) -> list[str]:
        return [*self._prefix, *self._source.encode(text, out_type=str), END]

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
        return Target(self._target.decode(tokens), mean_score * (len(tokens) + 1))  # and END
