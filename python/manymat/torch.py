"""torch.linalg's functions, for many matrices at once.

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

from typing import NamedTuple

import torch
from torch import Tensor

from ._libraries.for_torch import TORCH
from ._libraries.torch_tensors import LinAlgError
from ._types import Backend
from .linalg import _routines
from .linalg._results import EighResult, QRResult, SlogdetResult, SVDResult

__all__ = [
    "LinAlgError",
    "cholesky",
    "cholesky_ex",
    "det",
    "eigh",
    "eigvalsh",
    "inv",
    "inv_ex",
    "lstsq",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "solve_ex",
    "solve_triangular",
    "svd",
    "svdvals",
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
    return CholeskyResult(*_routines.cholesky(TORCH, A, upper, backend, check_errors))


def qr(A: Tensor, mode: str = "reduced", *, backend: Backend = "auto") -> QRResult:
    """Q and R, "reduced" or "complete". With the mode "r", Q is empty."""
    results = _routines.qr(TORCH, A, mode, backend)
    return QRResult(results[0].new_empty(0) if mode == "r" else results[0], results[-2])


def eigh(A: Tensor, UPLO: str = "L", *, backend: Backend = "auto") -> EighResult:
    """The eigenvalues, ascending, and the eigenvectors of Hermitian matrices, from one triangle."""
    return EighResult(*_routines.eigh(TORCH, A, UPLO, True, backend, True)[:2])


def eigvalsh(A: Tensor, UPLO: str = "L", *, backend: Backend = "auto") -> Tensor:
    """As `eigh`, without the vectors."""
    values: Tensor = _routines.eigh(TORCH, A, UPLO, False, backend, True)[0]
    return values


def svd(A: Tensor, full_matrices: bool = True, *, driver: str | None = None, backend: Backend = "auto") -> SVDResult:
    """U, S and Vh. Vectors past the first min(m, n) have no gradient, and `driver` changes nothing."""
    return SVDResult(*_routines.svd(TORCH, A, full_matrices, True, False, backend, True)[:3])


def svdvals(A: Tensor, *, driver: str | None = None, backend: Backend = "auto") -> Tensor:
    """As `svd`, without the vectors."""
    values: Tensor = _routines.svd(TORCH, A, False, False, False, backend, True)[0]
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
    _routines.expect_matrices(TORCH, A, square=True)
    are_vectors = _are_vectors(A, B)
    columns = B[..., None] if are_vectors else B if left else B.mT
    x, status = _routines.solve(TORCH, A if left else A.mT, columns, backend, check_errors)
    return SolveResult(x[..., 0] if are_vectors else x if left else x.mT, status)


def solve_triangular(
    A: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False, backend: Backend = "auto"
) -> Tensor:
    """As `solve` for matrices B, from one triangle of A. A zero on its diagonal gives NaN, and no error."""
    _routines.expect_matrices(TORCH, B)
    words = "solve_triangular" + " upper=true" * (upper == left) + " unit_diagonal=true" * unitriangular
    x: Tensor = _routines.solve(TORCH, A if left else A.mT, B if left else B.mT, backend, False, words)[0]
    return x if left else x.mT


def inv(A: Tensor, *, backend: Backend = "auto") -> Tensor:
    """The inverses of square matrices."""
    return inv_ex(A, check_errors=True, backend=backend).inverse


def inv_ex(A: Tensor, *, check_errors: bool = False, backend: Backend = "auto") -> InverseResult:
    """As `inv`, with a status: k if pivot k is zero, or −1 for a NaN."""
    return InverseResult(*_routines.inv(TORCH, A, backend, check_errors))


def det(A: Tensor, *, backend: Backend = "auto") -> Tensor:
    """The determinants of square matrices. The gradient is right at singular ones too."""
    value: Tensor = _routines.det(TORCH, A, backend)[0]
    return value


def slogdet(A: Tensor, *, backend: Backend = "auto") -> SlogdetResult:
    """The sign and the logarithm of the magnitude of each determinant. At a singular matrix the gradient is 0."""
    return SlogdetResult(*_routines.det(TORCH, A, backend)[1:3])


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
    x: Tensor = _routines.pinv(TORCH, A, rcond if rtol is None else rtol, atol, hermitian, backend, True)[0]
    return x


def lstsq(
    A: Tensor, B: Tensor, rcond: float | None = None, *, driver: str | None = None, backend: Backend = "auto"
) -> LstsqResult:
    """The X of least norm that minimises ‖A·X − B‖, at any rank and on any device.

    `driver` only says which results are not empty. As in PyTorch, "gelsd" and "gelss" give the singular values, and
    if m > n all but "gelsy", the default on the CPU, give the residuals. By default a column is dependent if it is
    within a few rounding errors of the others.
    """
    a, b = _routines.floats(TORCH, (A, B))
    _routines.expect_matrices(TORCH, a)
    are_vectors = _are_vectors(a, b)
    b = b[..., None] if are_vectors else b
    _routines.expect_matrices(TORCH, b)
    cutoff = None if rcond is None or rcond < 0 else min(rcond, 1.0)
    x, rank, _ = _routines.least_squares(TORCH, a, b, cutoff, backend, True)
    residuals = values = x.real.new_empty(0)
    if driver in ("gelsd", "gelss"):
        values = svdvals(a, backend=backend)
    if a.shape[-2] > a.shape[-1] and (driver or ("gels" if a.is_cuda else "gelsy")) != "gelsy":
        residuals = _routines.squared_residuals(TORCH, a, b, x, backend)
    return LstsqResult(x[..., 0] if are_vectors else x, residuals, rank.to(torch.int64), values)
