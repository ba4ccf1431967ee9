"""The functions of `manymat.linalg`, which here never raise for the values of a matrix, and never wait for a GPU.

Each gives a tuple of the same results and then the status (…), as int32: 0 for success, −1 for input that is not
finite, −2 for overflow, and k > 0 if pivot k is zero or not positive, or 1 for no convergence.

>>> inverses, status = inv([[[2.0]], [[0.0]], [[float("nan")]]])
>>> inverses.ravel(), status
(array([0.5, nan, nan]), array([ 0,  1, -1], dtype=int32))
"""

from typing import Literal

from .._libraries import library_of
from .._types import Array, Backend
from . import _routines

__all__ = ["cholesky", "det", "eigh", "eigvalsh", "inv", "lstsq", "pinv", "qr", "slogdet", "solve", "svd", "svdvals"]

_Results = tuple[Array, ...]


def cholesky(a: Array, /, *, upper: bool = False, backend: Backend = "auto") -> _Results:
    """The factor and the status."""
    return tuple(_routines.cholesky(library_of(a), a, upper, backend, False))


def qr(a: Array, mode: Literal["reduced", "complete", "r"] = "reduced", *, backend: Backend = "auto") -> _Results:
    """Q unless the mode is "r", R and the status."""
    return tuple(_routines.qr(library_of(a), a, mode, backend))


def eigh(a: Array, UPLO: str = "L", *, backend: Backend = "auto") -> _Results:
    """The eigenvalues, the eigenvectors and the status."""
    return tuple(_routines.eigh(library_of(a), a, UPLO, True, backend, False))


def eigvalsh(a: Array, UPLO: str = "L", *, backend: Backend = "auto") -> _Results:
    """The eigenvalues and the status."""
    return tuple(_routines.eigh(library_of(a), a, UPLO, False, backend, False))


def svd(
    a: Array, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False, *, backend: Backend = "auto"
) -> _Results:
    """U, S and Vh, or S alone, and the status."""
    return tuple(_routines.svd(library_of(a), a, full_matrices, compute_uv, hermitian, backend, False))


def svdvals(x: Array, /, *, backend: Backend = "auto") -> _Results:
    """The singular values and the status."""
    return svd(x, compute_uv=False, backend=backend)


def solve(a: Array, b: Array, *, backend: Backend = "auto") -> _Results:
    """X and the status."""
    return tuple(_routines.solve(library_of(a, b), a, b, backend, False))


def inv(a: Array, *, backend: Backend = "auto") -> _Results:
    """The inverse and the status."""
    return tuple(_routines.inv(library_of(a), a, backend, False))


def det(a: Array, *, backend: Backend = "auto") -> _Results:
    """The determinant and the status, which is positive for a singular matrix."""
    value, _, _, status = _routines.det(library_of(a), a, backend)
    return value, status


def slogdet(a: Array, *, backend: Backend = "auto") -> _Results:
    """The sign, the logarithm and the status, which is positive for a singular matrix."""
    library = library_of(a)
    _, sign, logarithm, status = _routines.det(library, a, backend)
    # It is no failure here that the determinant itself overflows.
    return sign, logarithm, library.xp.where(library.xp.isfinite(logarithm), 0, status)


def lstsq(a: Array, b: Array, rcond: float | None = None, *, backend: Backend = "auto") -> _Results:
    """X, the residuals, the rank, the singular values and the status. The residuals are empty only if m ≤ n."""
    return tuple(_routines.lstsq(library_of(a, b), a, b, rcond, backend, False))


def pinv(
    a: Array, rcond: Array = None, hermitian: bool = False, *, rtol: Array = _routines.ABSENT, backend: Backend = "auto"
) -> _Results:
    """The pseudoinverse and the status."""
    cutoff = _routines.resolve_cutoff(a, rcond, rtol)
    return tuple(_routines.pinv(library_of(a), a, cutoff, None, hermitian, backend, False))
