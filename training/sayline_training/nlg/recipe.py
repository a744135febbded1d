"""The settings of a training run."""

from pydantic import BaseModel, ConfigDict

from sayline.nlg.model import Decoding


class Recipe(BaseModel):
    """`patience` is the number of epochs without a better validation loss that ends training."""

    model_config = ConfigDict(frozen=True)

    embedding: int = 80
    hidden: int = 80
    reader_hidden: int = 100
    dropout: float = 0.2
    l2: float = 1e-4
    learning_rate: float = 0.01
    batch_size: int = 32
    epochs: int = 40
    patience: int = 4
    seed: int = 1
    decoding: Decoding = Decoding()
