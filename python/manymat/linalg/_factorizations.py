"""Cholesky, QR and the SVD."""

from typing import Any, Literal

from .._libraries import library_of
from .._routines import factorizations
from .._types import Array, Backend
from ._results import PivotedQRResult, QRResult, SVDResult

Mode = Literal["reduced", "complete", "r", "raw"]


def cholesky(a: Array, /, *, upper: bool = False, backend: Backend = "auto") -> Array:
    """Factor positive definite matrices (…, n, n) as L·Lᴴ from their lower triangles, and give L.

    With `upper` it reads the upper triangles, and gives U of Uᴴ·U. It raises `LinAlgError` for a matrix that is not
    positive definite, or not finite.

    >>> cholesky([[4, 2], [2, 2]])
    array([[2., 0.],
           [1., 1.]])
    """
    library = library_of(a)
    return library.wrap(factorizations.cholesky(library, a, upper, backend, True)[0], a)


def qr(a: Array, mode: Mode = "reduced", *, pivoting: bool = False, backend: Backend = "auto") -> Any:
    """Factor matrices (…, m, n) as Q·R, with orthonormal columns in Q and an upper triangle in R.

    With k = min(m, n), "reduced" gives Q (…, m, k) and R (…, k, n), "complete" gives Q (…, m, m) and R (…, m, n),
    and "r" gives R (…, k, n) alone. "raw" gives the transposes (…, n, m) of what LAPACK's geqrf packs, and the
    reflectors' factors tau (…, k).

    With `pivoting` the magnitudes on R's diagonal descend, and a last result P (…, n) orders the columns, so that
    `a[:, P]` is Q·R.

    >>> qr([[3.0], [4.0]]).R
    array([[-5.]])
    >>> qr([[1, 0], [0, 2]], pivoting=True).P
    array([1, 0], dtype=int32)
    """
    library = library_of(a)
    results = factorizations.qr(library, a, mode, pivoting, backend)[:-1]
    if mode == "raw":
        return library.wrap(results[0], a), results[1]
    if pivoting:
        factors = [library.wrap(result, a) for result in results[:-1]]
        return (factors[0], results[-1]) if mode == "r" else PivotedQRResult(factors[0], factors[1], results[-1])
    factors = [library.wrap(result, a) for result in results]
    return factors[0] if mode == "r" else QRResult(*factors)


def svd(
    a: Array, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False, *, backend: Backend = "auto"
) -> Any:
    """Decompose matrices (…, m, n) as U·diag(S)·Vh, with S (…, k) descending, where k = min(m, n).

    U is (…, m, m) and Vh (…, n, n), or without `full_matrices` (…, m, k) and (…, k, n), which is faster. Without
    `compute_uv` it gives S alone. With `hermitian` it reads the lower triangles. It raises `LinAlgError` for a matrix
    that is not finite.

    >>> U, S, Vh = svd([[0, 3], [2, 0], [0, 0]])
    >>> U.shape, S.round(6), Vh.shape
    ((3, 3), array([3., 2.]), (2, 2))
    """
    library = library_of(a)
    results = factorizations.svd(library, a, full_matrices, compute_uv, hermitian, backend, True)
    if not compute_uv:
        return results[0]
    return SVDResult(library.wrap(results[0], a), results[1], library.wrap(results[2], a))


def svdvals(x: Array, /, *, backend: Backend = "auto") -> Array:
    """As `svd`, without the vectors, and faster for it.

    >>> svdvals([[0, 3], [2, 0]]).round(6)
    array([3., 2.])
    """
    return svd(x, compute_uv=False, backend=backend)
