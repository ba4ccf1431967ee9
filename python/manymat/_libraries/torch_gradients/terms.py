"""What the rules are made of."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from ..torch_tensors import TENSORS

Run = Callable[..., list[Tensor]]
Tensors = Sequence[Tensor]


def product(run: Run, a: Tensor, b: Tensor, adjoints: str = "") -> Tensor:
    """A·B, with the adjoint of those of "ab" that `adjoints` names. PyTorch's own is slow on small matrices."""
    return run("matmul" + "".join(f" transpose_{name}=conjugate" for name in adjoints), a, b)[0]


def matmul(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    (a, b), of_a, of_b = inputs, "transpose_a" in words, "transpose_b" in words
    for_a = product(run, b, given[0], "ab" if of_b else "b") if of_a else product(run, given[0], b, "" if of_b else "b")
    for_b = product(run, given[0], a, "ab" if of_a else "a") if of_b else product(run, a, given[0], "" if of_a else "a")
    return [for_a, for_b]


def to_basis(run: Run, vectors: Tensor, x: Tensor) -> Tensor:
    """Vᴴ·X·V."""
    return product(run, product(run, vectors, x, "a"), vectors)


def from_basis(run: Run, vectors: Tensor, x: Tensor) -> Tensor:
    """V·X·Vᴴ."""
    return product(run, product(run, vectors, x), vectors, "b")


def hermitian_part(x: Tensor) -> Tensor:
    return 0.5 * (x + x.mH)


def largest(matrices: Tensor) -> Tensor:
    """The magnitude (…, 1, 1) of each one's largest entry, with no gradient."""
    found: Tensor = TENSORS.vector_norm(matrices.detach(), math.inf, (-2, -1))
    return found[..., None, None]


def divided(dividends: Tensor, divisors: Tensor, where: Tensor, otherwise: float = 0) -> Tensor:
    """The quotients at some places. The divisors at the others reach no derivative."""
    return torch.where(where, dividends / torch.where(where, divisors, 1), otherwise)


def quotient(differences: Tensor, gaps: Tensor, terms: Tensor, values: Tensor) -> Tensor:
    """differences/gaps, or 0 where both are rounding errors: of a member's `terms`, and of its `values`.

    That is so at equal values for a loss that depends on the space of their vectors, and not on its basis.
    """
    if differences.numel() == 0:
        return differences
    rounding = 8 * math.sqrt(values.shape[-1]) * torch.finfo(values.dtype).eps
    noise = (2 * rounding * largest(values[..., None])).clamp_min(torch.finfo(values.dtype).tiny / rounding)
    least = torch.where(differences.abs() > rounding * largest(terms), rounding * noise, noise)
    return differences / torch.where(gaps.abs() > least, gaps, math.inf)
