"""The tagger's network in PyTorch, and its export as an ONNX graph."""

import torch
from torch import Tensor, nn

from sayline.punctuation.model import Case
from sayline.punctuation.tagger import CUES, FIRST_WORD, Features
from sayline_schemas.errors import InputError
from sayline_training.onnx_text import build_graph, lstm_weights
from sayline_training.punctuation.recipe import Recipe

_COMMONEST = 10_000
_PRETRAINED_SPREAD = 0.2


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

    def forward(self, words: Tensor, span: int, breaks: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the logits of marks, of cases, and of the marks at the `breaks`.

        No word sees past the end of its `span` of words. At a break, a word sees no later word.
        """
        steps, batch, _ = words.shape
        embedded = self._drop(self.embedding(words).sum(dim=2))  # [step, batch, embedding]
        past = self._drop(self.onward(embedded)[0])
        both = torch.cat([embedded.to(past.dtype), past], dim=2)
        # Each span becomes a row of its own, [span, spans * batch, both], and is read backwards.
        spans = torch.unflatten(both, 0, (-1, span)).transpose(0, 1).flatten(1, 2)
        future = self.back(spans.flip(0))[0].flip(0)
        future = torch.unflatten(future, 1, (-1, batch)).transpose(0, 1).reshape(steps, batch, -1)
        hidden = self.head(torch.cat([past, self._drop(future)], dim=2)).relu()
        no_future = self.back(both[breaks][None])[0][0]
        at_breaks = self.head(torch.cat([past[breaks], no_future], dim=1)).relu()
        return self.marks(hidden), self.cases(hidden), self.marks(at_breaks)

    def _drop(self, values: Tensor) -> Tensor:
        """Apply dropout with one mask for all steps, since random numbers are slow on a CPU."""
        mask: Tensor = self.dropout(torch.ones_like(values[0]))
        return values * mask


def export(network: Network, temperature: float = 1) -> bytes:
    """Export a graph of the logits of marks, then of cases, for the words from `first` on.

    The words before that are context, which the backward LSTM has no need to read.
    """
    text = f"""
        tagger (int64[T, B, W] words, int64[1] first) => (float[S, B, L] logits)
        <int64[1] second = {{1}}, int64[1] third = {{2}}, int64[1] end = {{{2**62}}}>
        {{
            table = Mul(levels, scales)
            parts = Gather(table, words)
            embedded = ReduceSum<keepdims = 0>(parts, third)
            onward = LSTM<hidden_size = {network.onward.hidden_size}>(
                embedded, onward_w, onward_r, onward_b
            )
            all_past = Squeeze(onward, second)
            past = Slice(all_past, first, end)
            scored = Slice(embedded, first, end)
            both = Concat<axis = 2>(scored, past)
            back = LSTM<hidden_size = {network.back.hidden_size}, direction = "reverse">(
                both, back_w, back_r, back_b
            )
            future = Squeeze(back, second)
            states = Concat<axis = 2>(past, future)
            product = MatMul(states, head)
            driven = Add(product, head_bias)
            hidden = Relu(driven)
            unbiased = MatMul(hidden, output)
            logits = Add(unbiased, output_bias)
        }}
    """
    # The embedding table is most of the model, so each row is stored as bytes and a scale.
    table = network.embedding.weight
    scales = table.abs().amax(dim=1, keepdim=True) / 127
    return build_graph(
        text,
        levels=(table / scales).round().to(torch.int8),
        scales=scales,
        **{f"onward_{name}": weight for name, weight in lstm_weights(network.onward).items()},
        **{f"back_{name}": weight for name, weight in lstm_weights(network.back).items()},
        head=network.head.weight.T,
        head_bias=network.head.bias,
        output=torch.cat([network.marks.weight / temperature, network.cases.weight]).T,
        output_bias=torch.cat([network.marks.bias / temperature, network.cases.bias]),
    )


def start_from_encoder(network: Network, features: Features, encoder: str) -> None:
    """Start each word's row from a pretrained encoder's embedding: the mean of its word pieces'.

    The embeddings are cut down to the directions in which the commonest words differ most.
    """
    from transformers import AutoModel, AutoTokenizer

    words = list(features.row_of)[len(CUES) :]
    try:
        pieces = AutoTokenizer.from_pretrained(encoder)(words, add_special_tokens=False)
        table = AutoModel.from_pretrained(encoder).get_input_embeddings().weight.detach()
    except (OSError, ValueError):
        raise InputError(
            f"--embeddings {encoder}: cannot load it; give a Hugging Face model's name or folder"
        ) from None
    vectors = torch.stack([table[ids or [0]].mean(dim=0) for ids in pieces["input_ids"]])
    vectors -= vectors.mean(dim=0)
    _, directions = torch.linalg.eigh(vectors[:_COMMONEST].T @ vectors[:_COMMONEST])
    reduced = vectors @ directions[:, -network.embedding.embedding_dim :]
    spread = reduced[:_COMMONEST].std(dim=0, correction=0).clamp(min=1e-6)
    with torch.no_grad():
        rows = network.embedding.weight[FIRST_WORD + len(CUES) :]
        rows[:, : reduced.shape[1]] = _PRETRAINED_SPREAD * reduced / spread
