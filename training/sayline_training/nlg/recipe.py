"""The settings for training a generator."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from sayline.nlg.model import Decoding, Weights


class Recipe(BaseModel):
    """The networks' sizes, how they are fitted, and how the model decodes.

    The learning rate falls to 0 over `epochs`, and the best epoch's networks are kept. A small
    corpus is repeated within each epoch, so that there are at least `least_steps` updates.
    """

    model_config = ConfigDict(frozen=True)

    cell: Literal["lstm", "sigmoid"] = "lstm"
    embedding: int = 64
    hidden: int = 160
    reader_hidden: int = 64
    dropout: float = 0.3
    l2: float = 3e-5
    learning_rate: float = 0.008
    batch_size: int = 64
    epochs: int = 24
    least_steps: int = 400
    seed: int = 1
    decoding: Decoding = Decoding(
        search="beam",
        candidates=30,
        wide_gate=True,
        weights=Weights(hamming=0.05, unusual=2.5, brevity=1, per_word=True),
    )

    def adjusted(self, seed: int, epochs: int | None, brevity: float | None) -> "Recipe":
        """Return the recipe with the settings that a user gave."""
        settings = self.model_dump()
        settings.update(seed=seed, epochs=epochs or self.epochs)
        if brevity is not None:
            settings["decoding"]["weights"]["brevity"] = brevity
        return Recipe.model_validate(settings)


RECIPES = {
    "default": Recipe(),
    "2015": Recipe(
        cell="sigmoid",
        embedding=80,
        hidden=80,
        dropout=0.2,
        l2=1e-4,
        learning_rate=0.02,
        decoding=Decoding(),
    ),
}
