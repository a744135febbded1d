"""Muon (Jordan et al. 2024): momentum, with each matrix's update made orthogonal.

PyTorch has one too, but it works in bfloat16, which is very slow on most CPUs.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 5
_SIZE_OF_ADAM = 0.2  # the root mean square of its updates; matched, so that one rate serves both


class Muon:
    def __init__(self, matrices: Sequence[Tensor], weight_decay: float) -> None:
        self._pairs = [(matrix, torch.zeros_like(matrix)) for matrix in matrices]
        self._weight_decay = weight_decay

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for matrix, momentum in self._pairs:
            if matrix.grad is not None:
                momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
                update = orthogonalised(matrix.grad.lerp(momentum, _MOMENTUM))
                matrix.mul_(1 - rate * self._weight_decay)
                matrix.sub_(update, alpha=rate * _SIZE_OF_ADAM * math.sqrt(max(matrix.shape)))


def orthogonalised(matrix: Tensor) -> Tensor:
    """Return the matrix with all its singular values brought near 1."""
    if len(matrix) > len(matrix.T):
        return orthogonalised(matrix.T).T
    first, third, fifth = _NEWTON_SCHULZ
    result: Tensor = matrix / (torch.linalg.norm(matrix) + 1e-7)
    for _ in range(_ITERATIONS):
        gram = result @ result.T
        polynomial = torch.addmm(gram, gram, gram, beta=third, alpha=fifth)
        result = torch.addmm(result, polynomial, result, beta=first)
    return result
