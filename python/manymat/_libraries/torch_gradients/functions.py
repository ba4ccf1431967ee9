"""The gradients of exponentials, roots, logarithms and powers."""

from collections.abc import Callable

import torch
from torch import Tensor

from .terms import Run, Tensors, divided, from_basis, hermitian_part, largest, to_basis


def expm(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    """The derivative at A in a direction E is the upper right block of the exponential of [[A, E], [0, A]]."""
    a, n, size = inputs[0].mH, inputs[0].shape[-1], largest(given[0])
    # E is scaled to a 1-norm of at most 1/64, which adds next to nothing to that of A, and so to the squarings.
    size, shrink = torch.where(size >= torch.finfo(size.dtype).tiny, size, 1), 64 * n + 1
    a, direction = torch.broadcast_tensors(a, given[0] / size / shrink)
    blocks = torch.cat([torch.cat([a, direction], -1), torch.cat([torch.zeros_like(a), a], -1)], -2)
    return [run(words, blocks)[0][..., :n, n:] * shrink * size]


def sqrtm(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    return [run("sylvester", results[0], hermitian_part(given[0]))[0]]


def _by_divided_differences(run: Run, a: Tensor, given: Tensor, slopes: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """Daleckii and Krein's formula. `slopes` gives (f(x) − f(y))/(x − y), or f′(x), for eigenvalues with |x| ≥ |y|."""
    values, vectors, _ = run("eigh", a)
    rows, columns = values[..., None], values[..., None, :]
    is_larger = rows.abs() >= columns.abs()
    factors = slopes(torch.where(is_larger, rows, columns), torch.where(is_larger, columns, rows))
    return from_basis(run, vectors, factors * to_basis(run, vectors, hermitian_part(given)))


def _logarithm_of_ratio(x: Tensor, y: Tensor) -> Tensor:
    """log(y/x) for x ≥ y > 0, to a small relative error even if they are close."""
    is_close = 2 * y > x
    return torch.where(is_close, divided(y - x, x, is_close).log1p(), y.log() - x.log())


def expm_hermitian(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    def slopes(x: Tensor, y: Tensor) -> Tensor:
        gap = -(x - y).abs()
        return torch.maximum(x, y).exp() * divided(gap.expm1(), gap, gap != 0, 1)

    return [_by_divided_differences(run, inputs[0], given[0], slopes)]


def logm(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    def slopes(x: Tensor, y: Tensor) -> Tensor:
        return divided(_logarithm_of_ratio(x, y), (y - x) / x, x != y, 1) / x

    return [_by_divided_differences(run, inputs[0], given[0], slopes)]


def powm(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    t = float(words.partition("exponent=")[2])

    def slopes(x: Tensor, y: Tensor) -> Tensor:
        if not t.is_integer():
            x, y = x.clamp_min(0), y.clamp_min(0)
        is_zero, are_alike = x == 0, x.sign() * y.sign() > 0
        x = torch.where(is_zero, 1, x)
        # The slope is x^(t−1)·(1 − q^t)/(1 − q), where q = y/x. Only at a positive q can that cancel.
        logarithm = _logarithm_of_ratio(x.abs(), torch.where(are_alike, y, x).abs())
        if t < 0:
            # The smaller eigenvalue's power is the larger, so q^t cannot overflow.
            x, y, logarithm = y, x, -logarithm
        opposite = torch.where(are_alike, -1, y / x) ** t if t.is_integer() else 0
        rise = torch.where(are_alike, -(t * logarithm).expm1(), 1 - opposite)
        # Between two zeros a root has no finite slope, and that term is left out.
        return torch.where(is_zero, float(t == 1), x ** (t - 1) * divided(rise, (x - y) / x, x != y, t))

    return [_by_divided_differences(run, inputs[0], given[0], slopes)]
