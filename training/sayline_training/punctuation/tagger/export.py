"""The network as an ONNX graph, for any number of windows of any one length."""

import torch

from sayline_training.onnx_text import build_graph, lstm_weights
from sayline_training.punctuation.tagger.network import Network


def export(network: Network, temperature: float = 1) -> bytes:
    """The graph gives the logits of marks, then of cases, for the words from `first` on.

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
