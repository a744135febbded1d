"""The three networks in PyTorch, on one embedding table.

Shapes: T steps, B texts, V words, F features, E the embedding's width, H the hidden layer's.
"""

import torch
from torch import Tensor, nn

from sayline.nlg.vocabulary import EDGE
from sayline_training.nlg.recipe import Recipe

FILTERS = 4
FILTER_WIDTH = 3


class SigmoidCell(nn.Module):
    """`h_t = sigmoid(W_hh h_{t-1} + W_wh w_t + W_fh f_t)`, over a whole text."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.from_inputs = nn.Linear(inputs, hidden)
        self.from_hidden = nn.Linear(hidden, hidden, bias=False)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:  # as `nn.LSTM` is called
        driven = self.from_inputs(inputs)
        states = [torch.zeros_like(driven[0])]
        for step in driven:
            states.append(torch.sigmoid(step + self.from_hidden(states[-1])))
        return torch.stack(states[1:]), states[-1]  # (T, B, H) and the last of them


class RecurrentGenerator(nn.Module):
    """The forward generator, or the backward one when it is fed reversed texts."""

    def __init__(self, embedding: nn.Embedding, features: int, recipe: Recipe) -> None:
        super().__init__()
        self.embedding = embedding
        inputs = embedding.embedding_dim + features
        self.cell: nn.LSTM | SigmoidCell = (
            nn.LSTM(inputs + features, recipe.hidden)
            if recipe.cell == "lstm"
            else SigmoidCell(inputs, recipe.hidden)
        )
        self.dropout = nn.Dropout(recipe.dropout)
        self.output = nn.Linear(recipe.hidden, embedding.num_embeddings)

    def forward(self, words: Tensor, features: Tensor, gated: Tensor) -> Tensor:
        inputs = [self.dropout(self.embedding(words)), gated]  # (T, B, E), (T, B, F)
        if isinstance(self.cell, nn.LSTM):  # it sees the whole act too, not just what is unsaid
            inputs.append(features.expand_as(gated))
        hidden, _ = self.cell(torch.cat(inputs, dim=2))
        return torch.log_softmax(self.output(self.dropout(hidden)), dim=2)  # (T, B, V)


class SentenceModel(nn.Module):
    """One-dimensional filters over each embedding column, average pooling, and a classifier."""

    def __init__(self, embedding: nn.Embedding, features: int, recipe: Recipe) -> None:
        super().__init__()
        width = embedding.embedding_dim
        self.embedding = embedding
        self.filters = nn.Conv1d(width, width * FILTERS, FILTER_WIDTH, padding="same", groups=width)
        self.hidden = nn.Linear(width * FILTERS, recipe.reader_hidden)
        self.output = nn.Linear(recipe.reader_hidden, features)

    def forward(self, words: Tensor) -> Tensor:  # (T, B)
        present = (words.T != EDGE).unsqueeze(1)  # (B, 1, T), so that padding changes nothing
        maps = self.filters(self.embedding(words).permute(1, 2, 0) * present)  # (B, E * K, T)
        pooled = (maps * present).sum(dim=2) / present.sum(dim=2)
        logits: Tensor = self.output(torch.relu(self.hidden(torch.tanh(pooled))))
        return logits  # (B, F)


class Networks(nn.Module):
    def __init__(self, words: int, features: int, recipe: Recipe) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, recipe.embedding)
        self.forwards = RecurrentGenerator(self.embedding, features, recipe)
        self.backwards = RecurrentGenerator(self.embedding, features, recipe)
        self.reader = SentenceModel(self.embedding, features, recipe)
