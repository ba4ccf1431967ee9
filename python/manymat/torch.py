"""torch.linalg's functions, and those of `manymat.linalg` that it lacks, for many matrices at once.

They have gradients of any order in both modes, and work under `torch.func`, `torch.compile` and in CUDA graphs. The
gradients of `eigh` and `svd` are finite at repeated values.

A member that fails raises `torch.linalg.LinAlgError`, for which a call waits for the GPU, though not while a graph is
captured. The functions that end in `_ex`, and those of `manymat.linalg.status`, give a status instead. `backend` is as
in `manymat.linalg`. None takes `out`.

>>> import torch
>>> a = torch.eye(3, requires_grad=True)
>>> u, _, vh = svd(a)
>>> (u @ vh)[0, 1].backward()
>>> a.grad[:2, :2].round(decimals=3) + 0
tensor([[ 0.0000,  0.5000],
        [-0.5000,  0.0000]])
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ._libraries.for_torch import TORCH
from ._libraries.torch_tensors import LinAlgError
from ._routines import eigenvalues, factorizations, functions, least_squares, norms, products, systems
from ._routines.arguments import expect_matrices, floats, matrices
from ._routines.norms import Axes, Order
from ._types import Backend
from .linalg import fractional_matrix_power, kabsch, logm, polar, schur, solve_tridiagonal, sqrtm
from .linalg._results import EighResult, EigResult, PivotedQRResult, QRResult, SlogdetResult, SVDResult

__all__ = [
    "LinAlgError",
    "cholesky",
    "cholesky_ex",
    "cond",
    "det",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "fractional_matrix_power",
    "inv",
    "inv_ex",
    "kabsch",
    "logm",
    "lstsq",
    "matmul",
    "matrix_exp",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "multi_dot",
    "norm",
    "pinv",
    "polar",
    "qr",
    "schur",
    "slogdet",
    "solve",
    "solve_ex",
    "solve_triangular",
    "solve_tridiagonal",
    "sqrtm",
    "svd",
    "svdvals",
    "tensorinv",
    "tensorsolve",
]


class CholeskyResult(NamedTuple):
    L: Tensor
    info: Tensor


class InverseResult(NamedTuple):
    inverse: Tensor
    info: Tensor


class SolveResult(NamedTuple):
    result: Tensor
    info: Tensor


class LstsqResult(NamedTuple):
    solution: Tensor
    residuals: Tensor
    rank: Tensor
    singular_values: Tensor


def cholesky(A: Tensor, *, upper: bool = False, backend: Backend = "auto") -> Tensor:
    """The factors L of positive definite matrices L·Lᴴ, or with `upper` U of Uᴴ·U."""
    return cholesky_ex(A, upper=upper, check_errors=True, backend=backend).L


def cholesky_ex(
    A: Tensor, *, upper: bool = False, check_errors: bool = False, backend: Backend = "auto"
) -> CholeskyResult:
    """As `cholesky`, with a status: k if the leading minor of order k is not positive, or −1 for a NaN."""
    return CholeskyResult(*factorizations.cholesky(TORCH, A, upper, backend, check_errors))


def qr(A: Tensor, mode: str = "reduced", *, pivoting: bool = False, backend: Backend = "auto") -> Any:
    """Q and R, "reduced" or "complete". With the mode "r", Q is empty. With `pivoting`, also P: `A[:, P]` is Q·R."""
    if mode == "raw":
        raise ValueError("Unrecognized mode 'raw'")
    results = factorizations.qr(TORCH, A, mode, pivoting, backend)[:-1]
    if mode == "r":
        results = [results[0].new_empty(0), *results]
    return PivotedQRResult(results[0], results[1], results[2].long()) if pivoting else QRResult(*results)


def eig(A: Tensor, *, backend: Backend = "auto") -> EigResult:
    """The complex eigenvalues, in no order, and unit eigenvectors, each with its largest entry real."""
    return EigResult(*eigenvalues.eig(TORCH, A, True, backend, True)[:2])


def eigvals(A: Tensor, *, backend: Backend = "auto") -> Tensor:
    """As `eig`, without the vectors."""
    values: Tensor = eigenvalues.eig(TORCH, A, False, backend, True)[0]
    return values


def eigh(A: Tensor, UPLO: str = "L", *, b: Tensor | None = None, backend: Backend = "auto") -> EighResult:
    """The eigenvalues, ascending, and the eigenvectors of Hermitian matrices, from one triangle.

    With a positive definite `b` they are those of A·v = λ·B·v, and Vᴴ·B·V is the identity.
    """
    return EighResult(*eigenvalues.eigh(TORCH, A, b, UPLO, True, backend, True)[:2])


def eigvalsh(A: Tensor, UPLO: str = "L", *, b: Tensor | None = None, backend: Backend = "auto") -> Tensor:
    """As `eigh`, without the vectors."""
    values: Tensor = eigenvalues.eigh(TORCH, A, b, UPLO, False, backend, True)[0]
    return values


def svd(A: Tensor, full_matrices: bool = True, *, driver: str | None = None, backend: Backend = "auto") -> SVDResult:
    """U, S and Vh. Vectors past the first min(m, n) have no gradient, and `driver` changes nothing."""
    return SVDResult(*factorizations.svd(TORCH, A, full_matrices, True, False, backend, True)[:3])


def svdvals(A: Tensor, *, driver: str | None = None, backend: Backend = "auto") -> Tensor:
    """As `svd`, without the vectors."""
    values: Tensor = factorizations.svd(TORCH, A, False, False, False, backend, True)[0]
    return values


def _are_vectors(A: Tensor, B: Tensor) -> bool:
    """By PyTorch's rule, which unlike numpy's takes a batch of them."""
    return B.ndim == 1 or (B.ndim == A.ndim - 1 and B.shape == A.shape[:-1])


def solve(A: Tensor, B: Tensor, *, left: bool = True, backend: Backend = "auto") -> Tensor:
    """X of A·X = B, or without `left` of X·A = B. B holds vectors if it has the shape of A less its last axis."""
    return solve_ex(A, B, left=left, check_errors=True, backend=backend).result


def solve_ex(
    A: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False, backend: Backend = "auto"
) -> SolveResult:
    """As `solve`, with a status for each X: k if pivot k is zero, or −1 for a NaN."""
    expect_matrices(TORCH, A, square=True)
    are_vectors = _are_vectors(A, B)
    columns = B[..., None] if are_vectors else B if left else B.mT
    x, status = systems.solve(TORCH, A if left else A.mT, columns, backend, check_errors)
    return SolveResult(x[..., 0] if are_vectors else x if left else x.mT, status)


def solve_triangular(
    A: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False, backend: Backend = "auto"
) -> Tensor:
    """As `solve` for matrices B, from one triangle of A. A zero on its diagonal gives NaN, and no error."""
    expect_matrices(TORCH, B)
    words = "solve_triangular" + " upper=true" * (upper == left) + " unit_diagonal=true" * unitriangular
    x: Tensor = systems.solve(TORCH, A if left else A.mT, B if left else B.mT, backend, False, words)[0]
    return x if left else x.mT


def inv(A: Tensor, *, backend: Backend = "auto") -> Tensor:
    """The inverses of square matrices."""
    return inv_ex(A, check_errors=True, backend=backend).inverse


def inv_ex(A: Tensor, *, check_errors: bool = False, backend: Backend = "auto") -> InverseResult:
    """As `inv`, with a status: k if pivot k is zero, or −1 for a NaN."""
    return InverseResult(*systems.inv(TORCH, A, backend, check_errors))


def det(A: Tensor, *, backend: Backend = "auto") -> Tensor:
    """The determinants of square matrices. The gradient is right at singular ones too."""
    value: Tensor = systems.det(TORCH, A, backend)[0]
    return value


def slogdet(A: Tensor, *, backend: Backend = "auto") -> SlogdetResult:
    """The sign and the logarithm of the magnitude of each determinant. At a singular matrix the gradient is 0."""
    return SlogdetResult(*systems.det(TORCH, A, backend)[1:3])


def pinv(
    A: Tensor,
    rcond: float | Tensor | None = None,
    hermitian: bool = False,
    *,
    atol: float | Tensor | None = None,
    rtol: float | Tensor | None = None,
    backend: Backend = "auto",
) -> Tensor:
    """The pseudoinverses. Singular values of up to `atol`, or `rtol` times the largest, count as zero.

    `rcond` is another name for `rtol`, which without `atol` is a few rounding errors by default.
    """
    x: Tensor = least_squares.pinv(TORCH, A, rcond if rtol is None else rtol, atol, hermitian, backend, True)[0]
    return x


def lstsq(
    A: Tensor, B: Tensor, rcond: float | None = None, *, driver: str | None = None, backend: Backend = "auto"
) -> LstsqResult:
    """The X of least norm that minimises ‖A·X − B‖, at any rank and on any device.

    `driver` only says which results are not empty. As in PyTorch, "gelsd" and "gelss" give the singular values, and
    if m > n all but "gelsy", the default on the CPU, give the residuals. By default a column is dependent if it is
    within a few rounding errors of the others.
    """
    a, b = floats(TORCH, (A, B))
    expect_matrices(TORCH, a)
    are_vectors = _are_vectors(a, b)
    b = b[..., None] if are_vectors else b
    expect_matrices(TORCH, b)
    cutoff = None if rcond is None or rcond < 0 else min(rcond, 1.0)
    x, rank, _ = least_squares.solution(TORCH, a, b, cutoff, backend, True)
    residuals = values = x.real.new_empty(0)
    if driver in ("gelsd", "gelss"):
        values = svdvals(a, backend=backend)
    if a.shape[-2] > a.shape[-1] and (driver or ("gels" if a.is_cuda else "gelsy")) != "gelsy":
        residuals = least_squares.squared_residuals(TORCH, a, b, x, backend)
    return LstsqResult(x[..., 0] if are_vectors else x, residuals, rank.to(torch.int64), values)


def tensorinv(A: Tensor, ind: int = 2, *, backend: Backend = "auto") -> Tensor:
    """The inverse of one square matrix whose rows are the first `ind` axes."""
    inverse: Tensor = systems.tensorinv(TORCH, A, ind, backend)
    return inverse


def tensorsolve(A: Tensor, B: Tensor, dims: Sequence[int] | None = None, *, backend: Backend = "auto") -> Tensor:
    """X of `tensordot(A, X, X.ndim) == B`, once the `dims` of A are moved to its end."""
    x: Tensor = systems.tensorsolve(TORCH, A, B, dims, backend)
    return x


def matmul(input: Tensor, other: Tensor, *, backend: Backend = "auto") -> Tensor:
    """The products of matrices, whose batches broadcast. Either may be one vector."""
    product: Tensor = products.matmul(TORCH, input, other, backend)
    return product


def multi_dot(tensors: Sequence[Tensor], *, backend: Backend = "auto") -> Tensor:
    """The product of a chain of single matrices, in the cheapest order. Each end may be a vector."""
    product: Tensor = products.multi_dot(TORCH, tensors, backend)
    return product


def matrix_power(A: Tensor, n: int, *, backend: Backend = "auto") -> Tensor:
    """Whole powers of square matrices. A negative one is that of the inverse."""
    power: Tensor = functions.matrix_power(TORCH, A, n, backend)
    # As in PyTorch, the powers 0 and 1 are new tensors that have a gradient.
    return power if n not in (0, 1) else A.clone().copy_(power)


def matrix_exp(A: Tensor, *, hermitian: bool = False, backend: Backend = "auto") -> Tensor:
    """The exponentials of square matrices, which with `hermitian` come from their eigenvalues."""
    x: Tensor = functions.expm(TORCH, A, hermitian, backend, True)[0]
    return x


def matrix_norm(
    A: Tensor,
    ord: Order = "fro",
    dim: Sequence[int] = (-2, -1),
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    backend: Backend = "auto",
) -> Tensor:
    """The norms "fro", "nuc", ±1, ±2 or ±inf of the matrices whose rows and columns are `dim`."""
    found: Tensor = norms.matrix_norm(TORCH, A if dtype is None else A.to(dtype), ord, dim, keepdim, backend)
    return found


def norm(
    A: Tensor,
    ord: Order = None,
    dim: Axes = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    backend: Backend = "auto",
) -> Tensor:
    """The norms of vectors along one `dim`, or of matrices along two. By default, the 2-norm of all entries."""
    found: Tensor = norms.norm(TORCH, A if dtype is None else A.to(dtype), ord, dim, keepdim, backend)
    return found


def cond(A: Tensor, p: Order = None, *, backend: Backend = "auto") -> Tensor:
    """The condition numbers in a norm of `matrix_norm`, by default 2. That of an empty matrix is 0."""
    a = matrices(TORCH, A)
    found: Tensor = a.real.sum((-2, -1)) if 0 in a.shape[-2:] else norms.cond(TORCH, a, p, backend)
    return found


def matrix_rank(
    A: Tensor,
    tol: float | Tensor | None = None,
    hermitian: bool = False,
    *,
    atol: float | Tensor | None = None,
    rtol: float | Tensor | None = None,
    backend: Backend = "auto",
) -> Tensor:
    """The counts of singular values over `atol`, and over `rtol` times the largest.

    By default `rtol` is max(m, n)·eps, or 0 where `atol` is positive. `tol` is an `atol` with no such default.
    """
    a = matrices(TORCH, A).detach()
    if rtol is None and atol is not None:
        rtol = (atol <= 0) * norms.default_rank_cutoff(TORCH, a)
    rank: Tensor = norms.matrix_rank(TORCH, a, rtol, tol if atol is None else atol, hermitian, backend, True)[0]
    return rank
