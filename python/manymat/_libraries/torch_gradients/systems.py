"""The gradients of solutions, inverses, determinants and least squares."""

import torch
from torch import Tensor

from .terms import Run, Tensors, product


def solve(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    for_b = run("solve", inputs[0].mH, given[0])[0]
    return [-product(run, for_b, results[0], "b"), for_b]


def solve_triangular(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    adjoint, beside = " transpose=conjugate", int("unit_diagonal=true" in words)
    for_b = run(words.replace(adjoint, "") if adjoint in words else words + adjoint, inputs[0], given[0])[0]
    for_a = -(product(run, results[0], for_b, "b") if adjoint in words else product(run, for_b, results[0], "b"))
    return [for_a.triu(beside) if "upper=true" in words else for_a.tril(-beside), for_b]


def solve_tridiagonal(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    (lower, diagonal, upper, _), x = inputs, results[0].conj()
    for_b = run(words, upper.conj(), diagonal.conj(), lower.conj(), given[0])[0]
    rows = for_b[..., 1:, :] * x[..., :-1, :], for_b * x, for_b[..., :-1, :] * x[..., 1:, :]
    return [*(-own.sum(-1, keepdim=True) for own in rows), for_b]


def inv(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    return [-product(run, product(run, results[0], given[0], "a"), results[0], "b")]


def det(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    (a,), (det, sign, _, status), (given_det, given_sign, given_log) = inputs, results, given[:3]
    identity = torch.eye(a.shape[-1], dtype=a.dtype, device=a.device)
    is_singular = (status > 0)[..., None, None]
    # The determinant's own gradient is the matrix of cofactors, which at a singular matrix only the SVD gives.
    u, s, vh, _ = run("svd", torch.where(is_singular, a, identity))
    others = torch.where(identity.real > 0, 1, s[..., None, :]).prod(-1)
    phase = run("det", product(run, u, vh))[1].conj()
    cofactors = product(run, u * others[..., None, :], vh) * (phase * given_det)[..., None, None]
    # The logarithm has a gradient even where the determinant overflows.
    weight = given_det * torch.where(det.isfinite() | (given_det != 0), det, 0).conj() + given_log
    if a.is_complex():
        weight = weight + 1j * (given_sign * sign.conj()).imag
    inverse = run("inv", torch.where(is_singular, identity, a))[0]
    return [torch.where(is_singular, cofactors, weight[..., None, None] * inverse.mH)]


def pinv(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    a, x = inputs[0], results[0]
    # The rank is taken to stay the same.
    before, after = product(run, x, given[0], "a"), product(run, given[0], x, "b")
    rows = product(run, given[0], product(run, x, x, "b"), "a")
    columns = product(run, x, after, "ab")
    outside = rows - product(run, a, product(run, x, rows)) + columns - product(run, product(run, columns, x), a)
    return [outside - product(run, before, x, "b")]


def known_pinv(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    return [*pinv(run, words, inputs, results, given), torch.zeros_like(inputs[1])]


def lstsq(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    (a, b), x = inputs, results[0]
    for_b = run(words, a.mH, given[0])[0]
    of_residual = product(run, b - product(run, a, x), run(words, a, for_b)[0], "b")
    of_null_space = product(run, run(words, a.mH, x)[0], given[0] - product(run, a, for_b, "a"), "b")
    return [of_residual + of_null_space - product(run, for_b, x, "b"), for_b]
