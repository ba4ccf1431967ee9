"""The gradients of eigenvalues and eigenvectors."""

import torch
from torch import Tensor

from .terms import Run, Tensors, divided, from_basis, hermitian_part, product, quotient


def _in_eigenbasis(values: Tensor, given_values: Tensor, turn: Tensor) -> Tensor:
    """The gradient of a Hermitian matrix, where `turn` is Vᴴ times that of its vectors V."""
    inner = quotient(turn - turn.mH, values[..., None, :] - values[..., None], turn, values)
    return torch.add(torch.diag_embed(given_values), inner, alpha=0.5)


def eigh(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    if "values_only=true" in words:
        vectors = run(words.replace(" values_only=true", ""), *inputs)[1]
        return [product(run, vectors * given[0][..., None, :], vectors, "b")]
    values, vectors = results[:2]
    return [from_basis(run, vectors, _in_eigenbasis(values, given[0], product(run, vectors, given[1], "a")))]


def eigh_generalized(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    if "values_only=true" in words:
        values, vectors, _ = run(words.replace(" values_only=true", ""), *inputs)
        return [product(run, vectors * own[..., None, :], vectors, "b") for own in (given[0], -given[0] * values)]
    values, vectors = results[:2]
    turn = product(run, vectors, given[1], "a")
    for_a = _in_eigenbasis(values, given[0], turn)
    for_b = -0.5 * (for_a * (values[..., None, :] + values[..., None]) + hermitian_part(turn))
    return [from_basis(run, vectors, for_a), from_basis(run, vectors, for_b)]


def eig(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    if "values_only=true" in words:
        raise NotImplementedError("eig has a gradient only if it also finds the vectors")
    (a,), (values, vectors) = inputs, results[:2]
    if a.shape[-1] == 0:
        return [torch.zeros_like(a)]
    # A vector keeps its length, and turns its phase so that its largest entry stays real.
    along = (vectors.conj() * given[1]).sum(-2, keepdim=True)
    is_largest = torch.arange(a.shape[-1], device=a.device)[:, None] == vectors.real.abs().argmax(-2, keepdim=True)
    free = given[1] - vectors * along.real - 1j * divided(along.imag, vectors.real, is_largest)
    gaps = (values[..., None, :] - values[..., None]).conj()
    inner = divided(product(run, vectors, free, "a"), gaps, gaps != 0) + torch.diag_embed(given[0])
    found = run("solve", vectors.mH, product(run, inner, vectors, "b"))[0]
    return [found if a.is_complex() else found.real]
