"""numpy.linalg's functions, for many matrices at once, on the GPU or on all cores.

An argument may be an array of numpy, PyTorch, CuPy, JAX or Dask, or a list. The results are of the same library and
on the same device. The last two axes hold the matrices, and any before them the batch.

`backend` says where to compute: "auto" takes the GPU or the CPU, whichever is faster, and leaves an array that is on
a GPU there. The others are "wgsl", which is manymat's own kernels, "cpu", and the vendors' libraries "cuda" and "rocm".

A member that fails raises `LinAlgError`, which names it. `manymat.linalg.status` has the same functions without that.
"""

from typing import Any, Literal

from numpy.linalg import LinAlgError

from .._libraries import library_of
from .._types import Array, Backend
from . import _routines, status
from ._results import EighResult, QRResult, SlogdetResult, SVDResult

__all__ = [
    "EighResult",
    "LinAlgError",
    "QRResult",
    "SVDResult",
    "SlogdetResult",
    "cholesky",
    "det",
    "eigh",
    "eigvalsh",
    "inv",
    "lstsq",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "status",
    "svd",
    "svdvals",
]


def cholesky(a: Array, /, *, upper: bool = False, backend: Backend = "auto") -> Array:
    """Factor positive definite matrices (…, n, n) as L·Lᴴ from their lower triangles, and give L.

    With `upper` it reads the upper triangles, and gives U of Uᴴ·U. It raises `LinAlgError` for a matrix that is not
    positive definite, or not finite.

    >>> cholesky([[4, 2], [2, 2]])
    array([[2., 0.],
           [1., 1.]])
    """
    library = library_of(a)
    return library.wrap(_routines.cholesky(library, a, upper, backend, True)[0], a)


def qr(a: Array, mode: Literal["reduced", "complete", "r"] = "reduced", *, backend: Backend = "auto") -> Any:
    """Factor matrices (…, m, n) as Q·R, with orthonormal columns in Q and an upper triangle in R.

    With k = min(m, n), "reduced" gives Q (…, m, k) and R (…, k, n), "complete" gives Q (…, m, m) and R (…, m, n),
    and "r" gives R (…, k, n) alone.

    >>> qr([[3.0], [4.0]]).R
    array([[-5.]])
    """
    library = library_of(a)
    results = [library.wrap(result, a) for result in _routines.qr(library, a, mode, backend)[:-1]]
    return results[0] if mode == "r" else QRResult(*results)


def eigh(a: Array, UPLO: str = "L", *, backend: Backend = "auto") -> EighResult:
    """Find the eigenvalues (…, n), ascending, and unit eigenvectors (…, n, n), as columns, of Hermitian matrices.

    It reads the lower triangles, or with `UPLO="U"` the upper. It raises `LinAlgError` for a matrix that is not finite.

    >>> values, vectors = eigh([[2, 1], [1, 2]])
    >>> values.round(6), abs(vectors[:, 1]).round(3)
    (array([1., 3.]), array([0.707, 0.707]))
    """
    library = library_of(a)
    values, vectors, _ = _routines.eigh(library, a, UPLO, True, backend, True)
    return EighResult(values, library.wrap(vectors, a))


def eigvalsh(a: Array, UPLO: str = "L", *, backend: Backend = "auto") -> Array:
    """As `eigh`, without the vectors, and faster for it.

    >>> eigvalsh([[2, 1], [1, 2]]).round(6)
    array([1., 3.])
    """
    return _routines.eigh(library_of(a), a, UPLO, False, backend, True)[0]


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
    results = _routines.svd(library, a, full_matrices, compute_uv, hermitian, backend, True)
    if not compute_uv:
        return results[0]
    return SVDResult(library.wrap(results[0], a), results[1], library.wrap(results[2], a))


def svdvals(x: Array, /, *, backend: Backend = "auto") -> Array:
    """As `svd`, without the vectors, and faster for it.

    >>> svdvals([[0, 3], [2, 0]]).round(6)
    array([3., 2.])
    """
    return svd(x, compute_uv=False, backend=backend)


def solve(a: Array, b: Array, *, backend: Backend = "auto") -> Array:
    """Solve A·X = B for square matrices `a` (…, n, n), and `b` (…, n, k) or one vector (n).

    The batches broadcast, and one A is factored once. For a batch of vectors, pass `b[..., None]`. It raises
    `LinAlgError` for a singular matrix. A member with input that is not finite is all NaN.

    >>> solve([[2, 0], [1, 1]], [2, 3])
    array([1., 2.])
    """
    library = library_of(a, b)
    return library.wrap(_routines.solve(library, a, b, backend, True)[0], b)


def inv(a: Array, *, backend: Backend = "auto") -> Array:
    """Invert square matrices (…, n, n).

    It raises `LinAlgError` for a singular matrix. A member that is not finite gives NaN.

    >>> inv([[[2]], [[0]]])
    Traceback (most recent call last):
    numpy.linalg.LinAlgError: Singular matrix: matrix [1]: singular: pivot 1 is zero, counting from 1
    """
    library = library_of(a)
    return library.wrap(_routines.inv(library, a, backend, True)[0], a)


def det(a: Array, *, backend: Backend = "auto") -> Array:
    """Find the determinants (…) of square matrices (…, n, n).

    >>> det([[[1, 2], [3, 4]], [[1, 2], [2, 4]]]).round(6)
    array([-2.,  0.])
    """
    library = library_of(a)
    return library.wrap(_routines.det(library, a, backend)[0], None)


def slogdet(a: Array, *, backend: Backend = "auto") -> SlogdetResult:
    """Find the sign and the logarithm of the magnitude of each determinant, which are right even where that overflows.

    >>> sign, logabsdet = slogdet([[0, 1], [1, 0]])
    >>> float(sign), float(logabsdet)
    (-1.0, 0.0)
    """
    library = library_of(a)
    _, sign, logarithm, _ = _routines.det(library, a, backend)
    return SlogdetResult(library.wrap(sign, None), library.wrap(logarithm, None))


def lstsq(
    a: Array, b: Array, rcond: float | None = None, *, backend: Backend = "auto"
) -> tuple[Array, Array, Array, Array]:
    """Find the X of least norm that minimises ‖A·X − B‖, for `a` (…, m, n), and `b` (…, m, k) or one vector (m).

    It gives X, the squared norm (…, k) of each residual, the rank, and the singular values of A. As in numpy the
    residuals are empty if m ≤ n, or if one matrix has a rank under n. Unlike numpy's, it takes batches.

    Singular values of up to `rcond` times the largest count as zero. By default that is numpy's max(m, n)·eps in
    double precision. In a batch in single precision a column is dependent within a few rounding errors of the others.
    It raises `LinAlgError` for an A that is not finite.

    >>> x, residuals, rank, s = lstsq([[1, 0], [1, 1], [1, 2]], [1, 3, 5])
    >>> x.round(6), int(rank)
    (array([1., 2.]), 2)
    """
    library = library_of(a, b)
    x, residuals, rank, s, _ = _routines.lstsq(library, a, b, rcond, backend, True)
    return library.wrap(x, b), library.wrap(residuals, b), library.wrap(rank, None), s


def pinv(
    a: Array, rcond: Array = None, hermitian: bool = False, *, rtol: Array = _routines.ABSENT, backend: Backend = "auto"
) -> Array:
    """Find the pseudoinverses (…, n, m) of matrices (…, m, n).

    Singular values of up to `rcond` times the largest count as zero, by default a few rounding errors. It may be an
    array (…). `rtol` is another name for it, for which None means max(m, n)·eps. It raises `LinAlgError` for a matrix
    that is not finite.

    >>> pinv([[1, 1], [1, 1]]).round(6)
    array([[0.25, 0.25],
           [0.25, 0.25]])
    """
    library, cutoff = library_of(a), _routines.resolve_cutoff(a, rcond, rtol)
    return library.wrap(_routines.pinv(library, a, cutoff, None, hermitian, backend, True)[0], a)
