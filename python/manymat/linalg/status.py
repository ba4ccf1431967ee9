"""The functions of `manymat.linalg`, which here never raise for the values of a matrix, and never wait for a GPU.

Each gives a tuple of the same results and then the status (…), as int32: 0 for success, −1 for input that is not
finite, −2 for overflow, and unless a function says more k > 0 if pivot k is zero or not positive, or 1 for no
convergence.

>>> inverses, status = inv([[[2.0]], [[0.0]], [[float("nan")]]])
>>> inverses.ravel(), status
(array([0.5, nan, nan]), array([ 0,  1, -1], dtype=int32))
"""

from typing import Literal

from .._libraries import library_of
from .._routines import eigenvalues, factorizations, functions, least_squares, norms, rotations, systems
from .._routines.arguments import ABSENT, matrices
from .._types import NOT_FINITE, OVERFLOW, Array, Backend
from ._factorizations import Mode
from ._rotations import Side

__all__ = [
    "cholesky",
    "det",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "expm",
    "fractional_matrix_power",
    "inv",
    "kabsch",
    "logm",
    "lstsq",
    "matrix_power",
    "matrix_rank",
    "pinv",
    "polar",
    "qr",
    "schur",
    "slogdet",
    "solve",
    "solve_tridiagonal",
    "sqrtm",
    "svd",
    "svdvals",
]

_Results = tuple[Array, ...]


def cholesky(a: Array, /, *, upper: bool = False, backend: Backend = "auto") -> _Results:
    """The factor and the status."""
    return tuple(factorizations.cholesky(library_of(a), a, upper, backend, False))


def qr(a: Array, mode: Mode = "reduced", *, pivoting: bool = False, backend: Backend = "auto") -> _Results:
    """Q unless the mode is "r", R, P with `pivoting`, and the status. In the mode "raw", h, tau and the status."""
    return tuple(factorizations.qr(library_of(a), a, mode, pivoting, backend))


def eigh(a: Array, UPLO: str = "L", *, b: Array = None, backend: Backend = "auto") -> _Results:
    """The eigenvalues, the eigenvectors and the status, which with `b` is k if its pivot k is not positive."""
    return tuple(eigenvalues.eigh(library_of(a, b), a, b, UPLO, True, backend, False))


def eigvalsh(a: Array, UPLO: str = "L", *, b: Array = None, backend: Backend = "auto") -> _Results:
    """The eigenvalues and the status."""
    return tuple(eigenvalues.eigh(library_of(a, b), a, b, UPLO, False, backend, False))


def eig(a: Array, *, backend: Backend = "auto") -> _Results:
    """The eigenvalues, the eigenvectors and the status."""
    return tuple(eigenvalues.eig(library_of(a), a, True, backend, False))


def eigvals(a: Array, *, backend: Backend = "auto") -> _Results:
    """The eigenvalues and the status."""
    return tuple(eigenvalues.eig(library_of(a), a, False, backend, False))


def schur(a: Array, output: Literal["real", "complex"] = "real", *, backend: Backend = "auto") -> _Results:
    """T, Z and the status."""
    return tuple(eigenvalues.schur(library_of(a), a, output, backend, False))


def svd(
    a: Array, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False, *, backend: Backend = "auto"
) -> _Results:
    """U, S and Vh, or S alone, and the status."""
    return tuple(factorizations.svd(library_of(a), a, full_matrices, compute_uv, hermitian, backend, False))


def svdvals(x: Array, /, *, backend: Backend = "auto") -> _Results:
    """The singular values and the status."""
    return svd(x, compute_uv=False, backend=backend)


def solve(a: Array, b: Array, *, backend: Backend = "auto") -> _Results:
    """X and the status."""
    return tuple(systems.solve(library_of(a, b), a, b, backend, False))


def solve_tridiagonal(lower: Array, diagonal: Array, upper: Array, b: Array, *, backend: Backend = "auto") -> _Results:
    """X and the status."""
    arrays = lower, diagonal, upper, b
    return tuple(systems.solve_tridiagonal(library_of(*arrays), arrays, backend, False))


def inv(a: Array, *, backend: Backend = "auto") -> _Results:
    """The inverse and the status."""
    return tuple(systems.inv(library_of(a), a, backend, False))


def det(a: Array, *, backend: Backend = "auto") -> _Results:
    """The determinant and the status, which is positive for a singular matrix."""
    value, _, _, status = systems.det(library_of(a), a, backend)
    return value, status


def slogdet(a: Array, *, backend: Backend = "auto") -> _Results:
    """The sign, the logarithm and the status, which is positive for a singular matrix."""
    library = library_of(a)
    _, sign, logarithm, status = systems.det(library, a, backend)
    # It is no failure here that the determinant itself overflows.
    return sign, logarithm, library.xp.where(library.xp.isfinite(logarithm), 0, status)


def lstsq(a: Array, b: Array, rcond: float | None = None, *, backend: Backend = "auto") -> _Results:
    """X, the residuals, the rank, the singular values and the status. The residuals are empty only if m ≤ n."""
    return tuple(least_squares.lstsq(library_of(a, b), a, b, rcond, backend, False))


def pinv(
    a: Array, rcond: Array = None, hermitian: bool = False, *, rtol: Array = ABSENT, backend: Backend = "auto"
) -> _Results:
    """The pseudoinverse and the status."""
    cutoff = least_squares.resolve_cutoff(a, rcond, rtol)
    return tuple(least_squares.pinv(library_of(a), a, cutoff, None, hermitian, backend, False))


def matrix_rank(
    A: Array, tol: Array = None, hermitian: bool = False, *, rtol: Array = None, backend: Backend = "auto"
) -> _Results:
    """The rank of each matrix and the status."""
    return tuple(norms.matrix_rank(library_of(A), A, *norms.relative_or_absolute(tol, rtol), hermitian, backend, False))


def polar(a: Array, side: Side = "right", *, proper: bool = False, backend: Backend = "auto") -> _Results:
    """U, P and the status."""
    return tuple(rotations.polar(library_of(a), a, side, proper, backend, False))


def kabsch(source: Array, target: Array, weights: Array = None, *, backend: Backend = "auto") -> _Results:
    """The rotation, the translation and the status, which is 2 for a negative weight."""
    return tuple(rotations.kabsch(library_of(source, target, weights), source, target, weights, backend, False))


def matrix_power(a: Array, n: int, *, backend: Backend = "auto") -> _Results:
    """The power, always in floats, and the status."""
    library, n = library_of(a), functions.whole_exponent(n)
    a, xp = matrices(library, a, square=True), library.xp
    if n < 0:
        a, status = systems.inv(library, a, backend, False)
    else:
        status = NOT_FINITE * library.astype(~xp.isfinite(a).all(-1).all(-1), "int32")
    power = functions.matrix_power(library, a, abs(n), backend)
    return power, xp.where((status == 0) & ~xp.isfinite(power).all(-1).all(-1), OVERFLOW, status)


def expm(a: Array, hermitian: bool = False, *, backend: Backend = "auto") -> _Results:
    """The exponential and the status, which with `hermitian` is 2 for a matrix that is not."""
    return tuple(functions.expm(library_of(a), a, hermitian, backend, False))


def sqrtm(a: Array, *, backend: Backend = "auto") -> _Results:
    """The root and the status: 2 for a matrix that is not Hermitian, and 3 for a negative eigenvalue."""
    return tuple(functions.of_hermitian(library_of(a), "sqrtm", a, backend, False))


def logm(a: Array, *, backend: Backend = "auto") -> _Results:
    """The logarithm and the status: 2 for a matrix that is not Hermitian, and 3 if it is not positive definite."""
    return tuple(functions.of_hermitian(library_of(a), "logm", a, backend, False))


def fractional_matrix_power(a: Array, t: float, *, backend: Backend = "auto") -> _Results:
    """The power and the status: 2 for a matrix that is not Hermitian, and 3 for an eigenvalue with no such power."""
    return tuple(functions.fractional_power(library_of(a), a, t, backend, False))
