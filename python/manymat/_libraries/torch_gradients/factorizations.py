"""The gradients of Cholesky, QR and the SVD."""

import torch
from torch import Tensor

from .terms import Run, Tensors, product, quotient


def cholesky(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    lower = product(run, results[0], given[0], "a").tril()
    hermitian = 0.5 * (lower + lower.mH - torch.diag_embed(lower.diagonal(0, -2, -1).real))
    half = run("solve_triangular transpose=conjugate", results[0], hermitian)[0]
    return [run("solve_triangular transpose=conjugate", results[0], half.mH)[0]]


def _times_adjoint_inverse(run: Run, x: Tensor, upper: Tensor) -> Tensor:
    """X·R⁻ᴴ, for an upper triangle R."""
    return run("solve_triangular upper=true", upper, x.mH)[0].mH


def qr(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    (a,), (m, n) = inputs, inputs[0].shape[-2:]
    if "mode=complete" in words and m > n:
        raise RuntimeError("the complete QR of a tall matrix has no gradient: use mode='reduced'")
    if "mode=r" in words.split(" "):
        q, r, _ = run("qr", a)
        given_q, given_r = torch.zeros_like(q), given[0]
    else:
        (q, r), (given_q, given_r) = results[:2], given[:2]
    # Columns past the first m are Q times theirs of R.
    k, rest = min(m, n), given_r[..., m:]
    if n > m:
        given_q = given_q + product(run, a[..., m:], rest, "b")
    upper = (product(run, given_r[..., :k], r[..., :k], "b") - product(run, q, given_q, "a")).triu()
    hermitian = upper + upper.mH - torch.diag_embed(upper.diagonal(0, -2, -1).real)
    first = _times_adjoint_inverse(run, given_q + product(run, q, hermitian), r[..., :k])
    return [torch.cat([first, product(run, q, rest)], -1) if n > m else first]


def qr_pivoted(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    """That of the plain QR of the permuted columns, whose order is taken to stay the same."""
    if "mode=r" in words.split(" "):
        words, results = "qr_pivoted", run("qr_pivoted", *inputs)
        given = [torch.zeros_like(results[0]), given[0]]
    order = results[2].long()[..., None, :]
    (found,) = qr(run, words, [inputs[0].gather(-1, order.expand_as(inputs[0]))], results, given)
    return [found.gather(-1, order.argsort(-1).expand_as(found))]


def svd(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    if "values_only=true" in words:
        u, _, vh, _ = run("svd", *inputs)
        return [product(run, u * given[0][..., None, :], vh)]
    (u, s, vh), (given_u, given_s, given_vh) = results[:3], given[:3]
    left, right = product(run, u, given_u, "a"), product(run, vh, given_vh, "b")
    turn_u, turn_v, terms = left - left.mH, right - right.mH, left.abs() + right.abs()
    # Only U and V turning alike is lost at equal values. The other term gives the polar factor's gradient there.
    alike = quotient(turn_u + turn_v, s[..., None, :] - s[..., None], terms, s)
    apart = quotient(turn_u - turn_v, s[..., None, :] + s[..., None], terms, s)
    inner = 0.5 * (alike + apart) + torch.diag_embed(given_s)
    columns = product(run, u, inner)
    if u.shape[-2] > u.shape[-1]:
        columns = columns + quotient(given_u - product(run, u, left), s[..., None, :], given_u, s)
    found = product(run, columns, vh)
    if vh.shape[-1] > vh.shape[-2]:
        rows = quotient(given_vh - product(run, right, vh, "a"), s[..., None], given_vh, s)
        found = found + product(run, u, rows)
    return [found]
