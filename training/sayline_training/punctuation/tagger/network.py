"""The tagger's network."""

import torch
from torch import Tensor, nn

from sayline.punctuation.model import Case
from sayline_training.punctuation.tagger.recipe import Recipe


class Network(nn.Module):
    """One LSTM reads the words forwards; a second reads its states backwards.

    Only the second knows what follows a gap, so where it starts decides the lookahead.
    """

    def __init__(self, rows: int, recipe: Recipe) -> None:
        super().__init__()
        self.embedding = nn.Embedding(rows, recipe.embedding)
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.onward = nn.LSTM(recipe.embedding, recipe.forward)
        self.back = nn.LSTM(recipe.embedding + recipe.forward, recipe.backward)
        self.head = nn.Linear(recipe.forward + recipe.backward, recipe.head)
        self.marks = nn.Linear(recipe.head, 1 + len(recipe.marks))
        self.cases = nn.Linear(recipe.head, len(Case))
        self.dropout = nn.Dropout(recipe.dropout)

    def forward(self, words: Tensor, span: int) -> tuple[Tensor, Tensor]:
        """Logits of marks and of cases. No word sees past the end of its `span` of words."""
        steps, batch, _ = words.shape
        embedded = self._drop(self.embedding(words).sum(dim=2))  # [step, batch, embedding]
        past = self._drop(self.onward(embedded)[0])
        both = torch.cat([embedded.to(past.dtype), past], dim=2)
        # Each span becomes a row of its own, [span, spans * batch, both], and is read backwards.
        spans = torch.unflatten(both, 0, (-1, span)).transpose(0, 1).flatten(1, 2)
        future = self.back(spans.flip(0))[0].flip(0)
        future = torch.unflatten(future, 1, (-1, batch)).transpose(0, 1).reshape(steps, batch, -1)
        hidden = self.head(torch.cat([past, self._drop(future)], dim=2)).relu()
        return self.marks(hidden), self.cases(hidden)

    def _drop(self, values: Tensor) -> Tensor:
        """One mask serves all the steps of a row: random numbers are dear on a CPU."""
        mask: Tensor = self.dropout(torch.ones_like(values[0]))
        return values * mask
