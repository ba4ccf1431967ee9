"""The gradients of the polar decomposition and of Kabsch's rotation.

They divide by sums of singular values and never by their differences, so at repeated values they are right to any
order.
"""

import torch
from torch import Tensor

from .terms import Run, Tensors, divided, from_basis, hermitian_part, largest, product, to_basis


def solve_sylvester(run: Run, p: Tensor, c: Tensor) -> Tensor:
    """The operator "sylvester": the X of least norm for P·X + X·P = C, where P is Hermitian."""
    values, vectors, _ = run("eigh", p)
    sums = values[..., None, :] + values[..., None]
    # A NaN is divided by, so that it shows.
    is_zero = sums.abs() <= 4 * torch.finfo(sums.dtype).eps * largest(sums)
    return from_basis(run, vectors, divided(to_basis(run, vectors, c), sums, ~is_zero))


def sylvester(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    for_c = run(words, inputs[0], given[0])[0]
    return [-hermitian_part(product(run, for_c, results[0], "b") + product(run, results[0], for_c, "a")), for_c]


def _through_unitary_factor(run: Run, u: Tensor, p: Tensor, given: Tensor) -> Tensor:
    """The gradient of U·P, which is not wide, from that of U."""
    turn = product(run, u, given, "a")
    spin = run("sylvester", p, turn - turn.mH)[0]
    found = product(run, u, 0.5 * (spin - spin.mH))
    if u.shape[-2] > u.shape[-1]:
        found = found + product(run, given - product(run, u, turn), run("pinv", p)[0])
    return found


def polar(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    (a,), (u, p), given_p = inputs, results[:2], hermitian_part(given[1])
    # P is Uᴴ·A.
    given_u, direct = given[0] + product(run, a, given_p), product(run, u, given_p)
    if a.shape[-2] >= a.shape[-1]:
        return [direct + _through_unitary_factor(run, u, p, given_u)]
    return [direct + _through_unitary_factor(run, u.mH, hermitian_part(product(run, a, u, "b")), given_u.mH).mH]


def kabsch(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    weights = inputs[2] if len(inputs) > 2 else torch.ones_like(inputs[0][..., :1])
    total = weights.sum(-2, keepdim=True)
    total = torch.where(total == 0, 1, total)
    shares, rotation, shift = weights / total, results[0], given[1][..., None, :]
    centres = [(shares * points).sum(-2, keepdim=True) for points in inputs[:2]]
    source, target = inputs[0] - centres[0], inputs[1] - centres[1]
    # The rotation is the proper polar factor of the covariance, and the translation takes one centre to the other.
    p = hermitian_part(product(run, rotation, product(run, shares * target, source, "a"), "a"))
    for_covariance = _through_unitary_factor(run, rotation, p, given[0] - shift.mT * centres[0])
    for_source = product(run, target, for_covariance) - product(run, shift, rotation)
    found = [shares * for_source, shares * (product(run, source, for_covariance, "b") + shift)]
    if len(inputs) > 2:
        found.append((for_source * source + shift * target).sum(-1, keepdim=True) / total)
    return found
