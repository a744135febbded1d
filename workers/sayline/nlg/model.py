"""A generator's model folder, opened."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from sayline.nlg.domain import Domain
from sayline.nlg.gate import Gate
from sayline.nlg.networks import RecurrentGenerator, SentenceModel
from sayline.nlg.vocabulary import Vocabulary
from sayline_schemas.manifest import ModelFolder

KIND = "generator"
DOMAIN = "domain.json"
VOCABULARY = "vocabulary.json"
FORWARD = "forward.onnx"
BACKWARD = "backward.onnx"
READER = "reader.onnx"


class Decoding(BaseModel):
    """The manifest's settings that apply after training."""

    model_config = ConfigDict(frozen=True)

    gate_decay: float = 0.0
    candidates: int = 20
    per_word: bool = True
    max_length: int = 80


@dataclass(frozen=True)
class Model:
    domain: Domain
    vocabulary: Vocabulary
    decoding: Decoding
    forward: RecurrentGenerator
    backward: RecurrentGenerator
    reader: SentenceModel

    @classmethod
    def open(cls, folder: ModelFolder) -> "Model":
        vocabulary = Vocabulary.model_validate_json(folder.files[VOCABULARY])
        decoding = Decoding.model_validate(folder.manifest.settings["decoding"])
        gate = Gate.on_placeholders(vocabulary, decoding.gate_decay)
        return cls(
            Domain.model_validate_json(folder.files[DOMAIN]),
            vocabulary,
            decoding,
            RecurrentGenerator(folder.files[FORWARD], gate),
            RecurrentGenerator(folder.files[BACKWARD], gate),
            SentenceModel(folder.files[READER]),
        )
