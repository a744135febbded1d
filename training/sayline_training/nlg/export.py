"""The networks of `networks.py` as ONNX graphs, for any number of steps and texts."""

import torch
from torch import Tensor, nn

from sayline.nlg.vocabulary import EDGE
from sayline_training.nlg.networks import (
    FILTER_WIDTH,
    RecurrentGenerator,
    SentenceModel,
    SigmoidCell,
)
from sayline_training.onnx_text import build_graph, lstm_weights


def export_generator(generator: RecurrentGenerator) -> bytes:
    """One graph serves a single step of the search and the scoring of whole texts of one act."""
    cell = generator.cell
    nodes, weights, state = _lstm(cell) if isinstance(cell, nn.LSTM) else _sigmoid(cell)
    text = f"""
        generator (
            int64[T, B] words, float[F] features, float[T, B, F] gated, float[B, {state}] state
        ) => (float[T, B, V] scores, float[B, {state}] next_state)
        <int64[1] first = {{0}}, int64[1] second = {{1}}>
        {{
            embedded = Gather(embedding, words)
            inputs = Concat<axis = 2>(embedded, gated)
            before = Unsqueeze(state, first)
            {nodes}
            next_state = Squeeze(after, first)
            hidden = Squeeze(states, second)
            product = MatMul(hidden, output)
            logits = Add(product, output_bias)
            scores = LogSoftmax<axis = 2>(logits)
        }}
    """
    return build_graph(
        text,
        embedding=generator.embedding.weight,
        output=generator.output.weight.T,
        output_bias=generator.output.bias,
        **weights,
    )


def _sigmoid(cell: SigmoidCell) -> tuple[str, dict[str, Tensor], int]:
    """The nodes from `inputs` and `before` to `states` and `after`; their weights; the width."""
    hidden = cell.from_hidden.in_features
    nodes = f"""
        states, after = RNN<hidden_size = {hidden}, activations = ["Sigmoid"]>(
            inputs, w, r, b, "", before
        )
    """
    bias = torch.cat([cell.from_inputs.bias, torch.zeros(hidden)])
    weights = {"w": cell.from_inputs.weight, "r": cell.from_hidden.weight, "b": bias}
    return nodes, {name: weight[None] for name, weight in weights.items()}, hidden


def _lstm(cell: nn.LSTM) -> tuple[str, dict[str, Tensor], int]:
    nodes = f"""
        shape = Shape(gated)
        whole = Expand(features, shape)
        all_inputs = Concat<axis = 2>(inputs, whole)
        h0, c0 = Split<axis = 2, num_outputs = 2>(before)
        states, h, c = LSTM<hidden_size = {cell.hidden_size}>(all_inputs, w, r, b, "", h0, c0)
        after = Concat<axis = 2>(h, c)
    """
    return nodes, lstm_weights(cell), 2 * cell.hidden_size


def export_reader(reader: SentenceModel) -> bytes:
    assert reader.filters.bias is not None
    margin = FILTER_WIDTH // 2
    text = f"""
        reader (int64[T, B] words) => (float[B, F] logits)
        <int64 edge = {{{EDGE}}}, int64[1] second = {{1}}, int64[1] steps = {{2}}>
        {{
            rows = Transpose(words)
            padding = Equal(rows, edge)
            is_word = Not(padding)
            flags = Cast<to = 1>(is_word)
            present = Unsqueeze(flags, second)
            embedded = Gather(embedding, rows)
            columns = Transpose<perm = [0, 2, 1]>(embedded)
            masked = Mul(columns, present)
            maps = Conv<group = {reader.filters.groups}, pads = [{margin}, {margin}]>(
                masked, filters, filter_bias
            )
            kept = Mul(maps, present)
            total = ReduceSum<keepdims = 0>(kept, steps)
            length = ReduceSum<keepdims = 0>(present, steps)
            pooled = Div(total, length)
            squashed = Tanh(pooled)
            driven = Gemm<transB = 1>(squashed, hidden, hidden_bias)
            active = Relu(driven)
            logits = Gemm<transB = 1>(active, output, output_bias)
        }}
    """
    return build_graph(
        text,
        embedding=reader.embedding.weight,
        filters=reader.filters.weight,
        filter_bias=reader.filters.bias,
        hidden=reader.hidden.weight,
        hidden_bias=reader.hidden.bias,
        output=reader.output.weight,
        output_bias=reader.output.bias,
    )
