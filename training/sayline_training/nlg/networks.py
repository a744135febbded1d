"""The generator's three networks in PyTorch, and their export as ONNX graphs.

Shapes: T steps, B texts, V words, F features, E the embedding's width, H the hidden layer's,
K filters. The graphs take any number of texts. Whatever in them depends only on the weights,
ONNX Runtime computes once, when it loads them.
"""

import torch
from torch import Tensor, nn

from sayline.nlg.networks import EDGE
from sayline_training.nlg.recipe import Recipe
from sayline_training.onnx_text import build_graph

_FILTERS = 4
_FILTER_WIDTH = 3


class _SigmoidCell(nn.Module):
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
        self.cell: nn.LSTM | _SigmoidCell = (
            nn.LSTM(inputs + features, recipe.hidden)
            if recipe.cell == "lstm"
            else _SigmoidCell(inputs, recipe.hidden)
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
        self.filters = nn.Conv1d(
            width, width * _FILTERS, _FILTER_WIDTH, padding="same", groups=width
        )
        self.hidden = nn.Linear(width * _FILTERS, recipe.reader_hidden)
        self.output = nn.Linear(recipe.reader_hidden, features)

    def forward(self, words: Tensor) -> Tensor:  # (T, B)
        present = (words.T != EDGE).unsqueeze(1)  # (B, 1, T), so that padding changes nothing
        maps = self.filters(self.embedding(words).permute(1, 2, 0) * present)  # (B, E * K, T)
        pooled = (maps * present).sum(dim=2) / present.sum(dim=2)
        logits: Tensor = self.output(torch.relu(self.hidden(torch.tanh(pooled))))
        return logits  # (B, F)


class Networks(nn.Module):
    """The forward and backward generators and the sentence model, on one embedding table."""

    def __init__(self, words: int, features: int, recipe: Recipe) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, recipe.embedding)
        self.forwards = RecurrentGenerator(self.embedding, features, recipe)
        self.backwards = RecurrentGenerator(self.embedding, features, recipe)
        self.reader = SentenceModel(self.embedding, features, recipe)


def export_generator(generator: RecurrentGenerator) -> bytes:
    """Export one step of a generator, for several texts of one act.

    Each word's product with the cell's weights is looked up in a table.
    """
    cell, width = generator.cell, generator.embedding.embedding_dim
    if isinstance(cell, nn.LSTM):
        nodes, weights, state = _lstm(cell, width)
    else:
        nodes, weights, state = _sigmoid(cell, width)
    text = f"""
        generator (int64[B] words, float[F] features, float[B, F] gated, float[B, {state}] state)
            => (float[B, V] scores, float[B, {state}] next_state)
        <int64[1] first = {{0}}>
        {{
            bias = ReduceSum(biases, first)
            table = Gemm(embedding, from_word, bias)
            by_word = Gather(table, words)
            {nodes}
            logits = Gemm(hidden, output, output_bias)
            scores = LogSoftmax(logits)
        }}
    """
    return build_graph(
        text,
        embedding=generator.embedding.weight,
        output=generator.output.weight.T,
        output_bias=generator.output.bias,
        **weights,
    )


def _sigmoid(cell: _SigmoidCell, width: int) -> tuple[str, dict[str, Tensor], int]:
    """Return the nodes for `hidden` and `next_state`, their weights, and the state's width."""
    nodes = """
        context = Concat<axis = 1>(gated, state)
        driven = Gemm(context, from_context, by_word)
        hidden = Sigmoid(driven)
        next_state = Identity(hidden)
    """
    from_word, from_gated = cell.from_inputs.weight.T.tensor_split([width])
    weights = {
        "from_word": from_word,
        "from_context": torch.cat([from_gated, cell.from_hidden.weight.T]),
        "biases": cell.from_inputs.bias[None],
    }
    return nodes, weights, cell.from_hidden.in_features


def _lstm(cell: nn.LSTM, width: int) -> tuple[str, dict[str, Tensor], int]:
    nodes = """
        last_hidden, last_memory = Split<axis = 1, num_outputs = 2>(state)
        by_act = MatMul(features, from_act)
        by_both = Add(by_word, by_act)
        context = Concat<axis = 1>(gated, last_hidden)
        driven = Gemm(context, from_context, by_both)
        i, f, g, o = Split<axis = 1, num_outputs = 4>(driven)
        input_gate = Sigmoid(i)
        forget_gate = Sigmoid(f)
        proposed = Tanh(g)
        output_gate = Sigmoid(o)
        kept = Mul(forget_gate, last_memory)
        added = Mul(input_gate, proposed)
        memory = Add(kept, added)
        squashed = Tanh(memory)
        hidden = Mul(output_gate, squashed)
        next_state = Concat<axis = 1>(hidden, memory)
    """
    from_inputs, from_hidden, *biases = cell.parameters()
    from_gated, from_act = from_inputs.T[width:].chunk(2)
    weights = {
        "from_word": from_inputs.T[:width],
        "from_act": from_act,
        "from_context": torch.cat([from_gated, from_hidden.T]),
        "biases": torch.stack([*biases]),
    }
    return nodes, weights, 2 * cell.hidden_size


def export_reader(reader: SentenceModel) -> bytes:
    """Export the sentence model, so that it averages first and then filters once.

    The result is the same, since both steps are linear. A filter's first tap meets all the words
    but the last, its second meets all, and its third meets all but the first.
    """
    assert reader.filters.bias is not None
    width = reader.embedding.embedding_dim
    text = f"""
        reader (int64[T, B] words) => (float[B, F] logits)
        <int64 edge = {{{EDGE}}}, int64[1] taps = {{1}},
         int64[1] steps = {{2}}, int64 along = {{2}}>
        {{
            rows = Transpose(words)
            padding = Equal(rows, edge)
            is_word = Not(padding)
            flags = Cast<to = 1>(is_word)
            present = Unsqueeze(flags, taps)
            later = CumSum<exclusive = 1, reverse = 1>(present, along)
            earlier = CumSum<exclusive = 1>(present, along)
            reached = Concat<axis = 1>(later, present, earlier)
            met = Min(reached, present)
            length = ReduceSum(present, steps)
            shares = Div(met, length)
            embedded = Gather(embedding, rows)
            means = MatMul(shares, embedded)
            columns = Transpose<perm = [2, 0, 1]>(means)
            maps = MatMul(columns, filters)
            by_text = Transpose<perm = [1, 0, 2]>(maps)
            flat = Flatten(by_text)
            pooled = Add(flat, filter_bias)
            squashed = Tanh(pooled)
            driven = Gemm<transB = 1>(squashed, hidden, hidden_bias)
            active = Relu(driven)
            logits = Gemm<transB = 1>(active, output, output_bias)
        }}
    """
    return build_graph(
        text,
        embedding=reader.embedding.weight,
        filters=reader.filters.weight.reshape(width, -1, _FILTER_WIDTH).mT,
        filter_bias=reader.filters.bias,
        hidden=reader.hidden.weight,
        hidden_bias=reader.hidden.bias,
        output=reader.output.weight,
        output_bias=reader.output.bias,
    )
