"""The paper's experiments. Trials with the same source share one training for each seed."""

from dataclasses import dataclass
from typing import Literal

from sayline.nlg.model import Weights

Baseline = Literal["handcrafted", "nearest neighbour", "class n-grams"]


@dataclass(frozen=True)
class Training:
    """How a model is trained. `share` is the part of the training rows that it learns from."""

    recipe: str = "2015"
    gate_decay: float = 0
    share: float = 1


@dataclass(frozen=True)
class Ranking:
    """The paper's decoding: samples ranked by weighted costs, with no check and no template."""

    weights: Weights
    samples: int = 20


@dataclass(frozen=True)
class Trial:
    """One system to score. With no `ranking`, a trained model runs as it is served.

    `paraphrased_only` scores just the acts with a yes, no or dontcare value.
    """

    source: Baseline | Training
    ranking: Ranking | None = None
    paraphrased_only: bool = False


@dataclass(frozen=True)
class Experiment:
    """One table and one plot. If `ordered`, its trials are steps along a scale."""

    title: str
    note: str
    trials: dict[str, Trial]
    ordered: bool = False


# Ablations leave out the slot-error term, which would mask what they change.
_ALL = Weights(slot_errors=0)
_RERANKERS = {
    "forward only": Weights(slot_errors=0, backward=0, hamming=0),
    "+ convolutional": Weights(slot_errors=0, backward=0),
    "+ backward": Weights(slot_errors=0, hamming=0),
    "all three": _ALL,
}

EXPERIMENTS = (
    Experiment(
        "Comparison",
        "The nearest neighbour and the class n-grams are our implementations, and do not reproduce "
        "the published figures. The 2015 recipe ranks 20 samples as the paper does, slot errors "
        "included. Sayline is the default recipe as served, with its check and templates. "
        "The other tables vary the 2015 recipe, and rank without the slot-error term.",
        {
            "handcrafted": Trial("handcrafted"),
            "nearest neighbour (ours)": Trial("nearest neighbour"),
            "class n-grams (ours)": Trial("class n-grams"),
            "2015 recipe": Trial(Training(), Ranking(Weights())),
            "Sayline": Trial(Training("default")),
        },
    ),
    Experiment(
        "Gate decay δ",
        "At 1 a slot's feature stays on once it is said; at 0 it goes off at once.",
        {f"{decay}": Trial(Training(gate_decay=decay), Ranking(_ALL)) for decay in (1, 0.7, 0)},
        ordered=True,
    ),
    Experiment(
        "Rerankers",
        "Each joins the forward generator alone, and then both do. The samples are the same.",
        {name: Trial(Training(), Ranking(weights)) for name, weights in _RERANKERS.items()},
    ),
    Experiment(
        "Rerankers on yes, no and dontcare",
        "Only the acts with such a value. Slot errors see a yes/no slot left out, "
        "but not one flipped, nor a dontcare on another slot.",
        {
            name: Trial(Training(), Ranking(weights), paraphrased_only=True)
            for name, weights in _RERANKERS.items()
        },
    ),
    Experiment(
        "Samples",
        "The texts drawn for an act, repeats included.",
        {f"{count}": Trial(Training(), Ranking(_ALL, count)) for count in (5, 10, 20, 50, 100)},
        ordered=True,
    ),
    Experiment(
        "Training size",
        "A random share of the training rows. The validation split stays whole.",
        {
            f"{share:.0%}": Trial(Training(share=share), Ranking(_ALL))
            for share in (0.1, 0.25, 0.5, 1)
        },
        ordered=True,
    ),
)
