"""The networks of `networks.py` as ONNX graphs, for any number of steps and texts."""

import torch

from sayline.nlg.vocabulary import EDGE
from sayline_training.nlg.networks import FILTER_WIDTH, RecurrentGenerator, SentenceModel
from sayline_training.onnx_text import build_graph


def export_generator(generator: RecurrentGenerator) -> bytes:
    """One graph serves a single step of the search and the scoring of whole texts."""
    cell = generator.cell
    hidden = generator.output.in_features
    features = cell.from_inputs.in_features - generator.embedding.embedding_dim
    text = f"""
        generator (int64[T, B] words, float[T, B, {features}] gated, float[B, {hidden}] state)
            => (float[T, B, V] scores, float[B, {hidden}] next_state)
        <int64[1] first = {{0}}, int64[1] second = {{1}}>
        {{
            embedded = Gather(embedding, words)
            inputs = Concat<axis = 2>(embedded, gated)
            h0 = Unsqueeze(state, first)
            states, h = RNN<hidden_size = {hidden}, activations = ["Sigmoid"]>(
                inputs, w, r, b, "", h0
            )
            next_state = Squeeze(h, first)
            hidden = Squeeze(states, second)
            product = MatMul(hidden, output)
            logits = Add(product, output_bias)
            scores = LogSoftmax<axis = 2>(logits)
        }}
    """
    return build_graph(
        text,
        embedding=generator.embedding.weight,
        w=cell.from_inputs.weight[None],
        r=cell.from_hidden.weight[None],
        b=torch.cat([cell.from_inputs.bias, torch.zeros(hidden)])[None],
        output=generator.output.weight.T,
        output_bias=generator.output.bias,
    )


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
