"""The gradient of each routine, with PyTorch's conventions. Each is made of routines that have one too.

A rule takes the routine's words, its inputs, its results and their gradients, and gives those of the inputs.
"""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

Run = Callable[..., list[Tensor]]
Tensors = Sequence[Tensor]


def _product(run: Run, a: Tensor, b: Tensor, adjoints: str = "") -> Tensor:
    """A·B, with the adjoint of those of "ab" that `adjoints` names. PyTorch's own is slow on small matrices."""
    return run("matmul" + "".join(f" transpose_{name}=conjugate" for name in adjoints), a, b)[0]


def _times_adjoint_inverse(run: Run, x: Tensor, upper: Tensor) -> Tensor:
    """X·R⁻ᴴ, for an upper triangle R."""
    return run("solve_triangular upper=true", upper, x.mH)[0].mH


def _largest(matrices: Tensor) -> Tensor:
    return torch.linalg.vector_norm(matrices.detach(), math.inf, (-2, -1), keepdim=True)  # type: ignore[no-any-return]


def _quotient(differences: Tensor, gaps: Tensor, terms: Tensor, values: Tensor) -> Tensor:
    """differences/gaps, or 0 where both are rounding errors: of a member's `terms`, and of its `values`.

    That is so at equal values for a loss that depends on the space of their vectors, and not on its basis.
    """
    if differences.numel() == 0:
        return differences
    rounding = 8 * math.sqrt(values.shape[-1]) * torch.finfo(values.dtype).eps
    noise = (2 * rounding * _largest(values[..., None])).clamp_min(torch.finfo(values.dtype).tiny / rounding)
    least = torch.where(differences.abs() > rounding * _largest(terms), rounding * noise, noise)
    return differences / torch.where(gaps.abs() > least, gaps, math.inf)


def _eigh(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    if "values_only=true" in words:
        vectors = run(words.replace(" values_only=true", ""), *inputs)[1]
        return [_product(run, vectors * given[0][..., None, :], vectors, "b")]
    values, vectors = results[:2]
    turn = _product(run, vectors, given[1], "a")
    inner = _quotient(turn - turn.mH, values[..., None, :] - values[..., None], turn, values)
    inner = torch.add(torch.diag_embed(given[0]), inner, alpha=0.5)
    return [_product(run, _product(run, vectors, inner), vectors, "b")]


def _svd(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    if "values_only=true" in words:
        u, _, vh, _ = run("svd", *inputs)
        return [_product(run, u * given[0][..., None, :], vh)]
    (u, s, vh), (given_u, given_s, given_vh) = results[:3], given[:3]
    left, right = _product(run, u, given_u, "a"), _product(run, vh, given_vh, "b")
    turn_u, turn_v, terms = left - left.mH, right - right.mH, left.abs() + right.abs()
    # Only U and V turning alike is lost at equal values. The other term gives the polar factor's gradient there.
    alike = _quotient(turn_u + turn_v, s[..., None, :] - s[..., None], terms, s)
    apart = _quotient(turn_u - turn_v, s[..., None, :] + s[..., None], terms, s)
    inner = 0.5 * (alike + apart) + torch.diag_embed(given_s)
    columns = _product(run, u, inner)
    if u.shape[-2] > u.shape[-1]:
        columns = columns + _quotient(given_u - _product(run, u, left), s[..., None, :], given_u, s)
    found = _product(run, columns, vh)
    if vh.shape[-1] > vh.shape[-2]:
        rows = _quotient(given_vh - _product(run, right, vh, "a"), s[..., None], given_vh, s)
        found = found + _product(run, u, rows)
    return [found]


def _qr(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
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
        given_q = given_q + _product(run, a[..., m:], rest, "b")
    upper = (_product(run, given_r[..., :k], r[..., :k], "b") - _product(run, q, given_q, "a")).triu()
    hermitian = upper + upper.mH - torch.diag_embed(upper.diagonal(0, -2, -1).real)
    first = _times_adjoint_inverse(run, given_q + _product(run, q, hermitian), r[..., :k])
    return [torch.cat([first, _product(run, q, rest)], -1) if n > m else first]


def _cholesky(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    lower = _product(run, results[0], given[0], "a").tril()
    hermitian = 0.5 * (lower + lower.mH - torch.diag_embed(lower.diagonal(0, -2, -1).real))
    half = run("solve_triangular transpose=conjugate", results[0], hermitian)[0]
    return [run("solve_triangular transpose=conjugate", results[0], half.mH)[0]]


def _solve(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    for_b = run("solve", inputs[0].mH, given[0])[0]
    return [-_product(run, for_b, results[0], "b"), for_b]


def _solve_triangular(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    adjoint, beside = " transpose=conjugate", int("unit_diagonal=true" in words)
    for_b = run(words.replace(adjoint, "") if adjoint in words else words + adjoint, inputs[0], given[0])[0]
    for_a = -(_product(run, results[0], for_b, "b") if adjoint in words else _product(run, for_b, results[0], "b"))
    return [for_a.triu(beside) if "upper=true" in words else for_a.tril(-beside), for_b]


def _inv(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    return [-_product(run, _product(run, results[0], given[0], "a"), results[0], "b")]


def _det(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    (a,), (det, sign, _, status), (given_det, given_sign, given_log) = inputs, results, given[:3]
    identity = torch.eye(a.shape[-1], dtype=a.dtype, device=a.device)
    is_singular = (status > 0)[..., None, None]
    # The determinant's own gradient is the matrix of cofactors, which at a singular matrix only the SVD gives.
    u, s, vh, _ = run("svd", torch.where(is_singular, a, identity))
    others = torch.where(identity.real > 0, 1, s[..., None, :]).prod(-1)
    phase = run("det", _product(run, u, vh))[1].conj()
    cofactors = _product(run, u * others[..., None, :], vh) * (phase * given_det)[..., None, None]
    # The logarithm has a gradient even where the determinant overflows.
    weight = given_det * torch.where(det.isfinite() | (given_det != 0), det, 0).conj() + given_log
    if a.is_complex():
        weight = weight + 1j * (given_sign * sign.conj()).imag
    inverse = run("inv", torch.where(is_singular, identity, a))[0]
    return [torch.where(is_singular, cofactors, weight[..., None, None] * inverse.mH)]


def _pinv(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    a, x = inputs[0], results[0]
    # The rank is taken to stay the same.
    before, after = _product(run, x, given[0], "a"), _product(run, given[0], x, "b")
    rows = _product(run, given[0], _product(run, x, x, "b"), "a")
    columns = _product(run, x, after, "ab")
    outside = rows - _product(run, a, _product(run, x, rows)) + columns - _product(run, _product(run, columns, x), a)
    return [outside - _product(run, before, x, "b")]


def _known_pinv(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    return [*_pinv(run, words, inputs, results, given), torch.zeros_like(inputs[1])]


def _lstsq(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    (a, b), x = inputs, results[0]
    for_b = run(words, a.mH, given[0])[0]
    of_residual = _product(run, b - _product(run, a, x), run(words, a, for_b)[0], "b")
    of_null_space = _product(run, run(words, a.mH, x)[0], given[0] - _product(run, a, for_b, "a"), "b")
    return [of_residual + of_null_space - _product(run, for_b, x, "b"), for_b]


def _matmul(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    (a, b), of_a, of_b = inputs, "transpose_a" in words, "transpose_b" in words
    for_a = (
        _product(run, b, given[0], "ab" if of_b else "b") if of_a else _product(run, given[0], b, "" if of_b else "b")
    )
    for_b = (
        _product(run, given[0], a, "ab" if of_a else "a") if of_b else _product(run, a, given[0], "" if of_a else "a")
    )
    return [for_a, for_b]


GRADIENTS: dict[str, Callable[[Run, str, Tensors, Tensors, Tensors], list[Tensor]]] = {
    "cholesky": _cholesky,
    "det": _det,
    "eigh": _eigh,
    "inv": _inv,
    "known_pinv": _known_pinv,
    "lstsq": _lstsq,
    "matmul": _matmul,
    "pinv": _pinv,
    "qr": _qr,
    "solve": _solve,
    "solve_triangular": _solve_triangular,
    "svd": _svd,
}
