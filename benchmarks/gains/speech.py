"""Synthetic speech, recognised: a Piper voice reads a sentence, and PocketSphinx hears it."""

from functools import cached_property
from pathlib import Path

import numpy as np
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig
from pocketsphinx import Decoder

from gains.ntrex import Sentence
from sayline.formats import network_of, read
from sayline.formats.reading import spoken
from sayline_schemas.networks import Column

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
SAMPLE_RATE = 16_000
NO_NOISE = SynthesisConfig(noise_scale=0, noise_w_scale=0)  # or each run would speak otherwise


class Recogniser:
    """Keeps each sentence's lattice and best path in a folder, since they take long to make."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder

    def hear(self, sentence: Sentence) -> tuple[str, tuple[Column, ...]]:
        """The recogniser's own best path, and the network of its lattice."""
        lattice, best = (self._folder / f"{sentence.number}.{end}" for end in ("slf", "txt"))
        if not best.exists():
            self._decoder.start_utt()
            self._decoder.process_raw(self._speak(sentence.english), full_utt=True)
            self._decoder.end_utt()
            words = filter(None, (spoken(each.word) for each in self._decoder.seg()))
            self._decoder.get_prob()  # it is this call that gives the lattice its posteriors
            self._decoder.get_lattice().write_htk(str(lattice))
            best.write_text(" ".join(words), "utf-8")
        [request] = read(lattice, "slf")
        return best.read_text("utf-8"), network_of(request)

    def _speak(self, text: str) -> bytes:
        samples = np.concatenate(
            [each.audio_int16_array for each in self._voice.synthesize(text, NO_NOISE)]
        )
        resampled = soxr.resample(samples, self._voice.config.sample_rate, SAMPLE_RATE)
        return np.pad(resampled, SAMPLE_RATE // 5).tobytes()

    @cached_property
    def _voice(self) -> PiperVoice:
        files = (hf_hub_download("rhasspy/piper-voices", VOICE + end) for end in ("", ".json"))
        return PiperVoice.load(next(files), next(files))

    @cached_property
    def _decoder(self) -> Decoder:
        # Weigh the language model in the posteriors as in the best path. The default is flatter.
        return Decoder(loglevel="ERROR", ascale=9.5)
