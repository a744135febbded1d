"""The networks of `networks.py` as ONNX graphs, for any number of texts.

ONNX Runtime works out once, as it loads a graph, whatever depends on the weights alone.
"""

import torch
from torch import Tensor, nn

from sayline.nlg.vocabulary import EDGE
from sayline_training.nlg.networks_networks import (
    FILTER_WIDTH,
    RecurrentGenerator,
    SentenceModel,
    SigmoidCell,
)
from sayline_training.onnx_text import build_graph


def export_generator(generator: RecurrentGenerator) -> bytes:
    """A single step, for texts of one act. What each word adds to the cell is a table."""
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


def _sigmoid(cell: SigmoidCell, width: int) -> tuple[str, dict[str, Tensor], int]:
    """The nodes that give `hidden` and `next_state`, their weights, and the state's width."""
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
    """Filtering and averaging are both linear, so the graph averages first and filters once.

    Over a text, a filter's three taps meet all words but the last, all, and all but the first.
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
        filters=reader.filters.weight.reshape(width, -1, FILTER_WIDTH).mT,
        filter_bias=reader.filters.bias,
        hidden=reader.hidden.weight,
        hidden_bias=reader.hidden.bias,
        output=reader.output.weight,
        output_bias=reader.output.bias,
    )
