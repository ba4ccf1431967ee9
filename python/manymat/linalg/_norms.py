"""Norms, condition numbers and ranks."""

from .._libraries import library_of
from .._routines import norms
from .._routines.norms import Axes, Order
from .._types import Array, Backend


def vector_norm(x: Array, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Array:
    """Find (Σ|x|^ord)^(1/ord) over an axis, several, or by default all.

    The orders inf and -inf give the largest and the least magnitude, and 0 counts the entries that are not zero. With
    `keepdims` those axes stay, with a size of 1.

    >>> vector_norm([[3, 4], [5, 12]], axis=-1)
    array([ 5., 13.])
    """
    return norms.vector_norm(library_of(x), x, ord, axis, keepdims)


def matrix_norm(x: Array, /, *, keepdims: bool = False, ord: Order = "fro", backend: Backend = "auto") -> Array:
    """Find the norms (…) of matrices (…, m, n), or with `keepdims` (…, 1, 1).

    "fro" is the 2-norm of the entries. 1 and inf are the largest sum of magnitudes in a column and in a row, and 2 is
    the largest singular value; their negatives give the least. "nuc" is the sum of the singular values. The norms
    that need those are NaN for a matrix that is not finite.

    >>> matrix_norm([[[3, 0], [0, -4]], [[1, 1], [1, 1]]], ord="nuc").round(6)
    array([7., 2.])
    """
    return norms.matrix_norm(library_of(x), x, ord, (-2, -1), keepdims, backend)


def norm(x: Array, ord: Order = None, axis: Axes = None, keepdims: bool = False, *, backend: Backend = "auto") -> Array:
    """As `vector_norm` over one axis, and as `matrix_norm` over a pair, which are the rows and the columns.

    Without `axis` it takes all that `x` has, which may be more than two only without `ord`. The default order gives
    the 2-norm of the entries.

    >>> float(norm([[1, -2], [3, 4]], 1)), norm([[1, -2], [3, 4]], 1, axis=1)
    (6.0, array([3., 7.]))
    """
    return norms.norm(library_of(x), x, ord, axis, keepdims, backend)


def cond(x: Array, p: Order = None, *, backend: Backend = "auto") -> Array:
    """Find the condition numbers ‖A‖·‖A⁻¹‖ (…) of matrices (…, m, n), in a norm of `matrix_norm`.

    The default is 2. That and -2 are ratios of singular values, and the others need square matrices. A singular matrix
    gives infinity or a huge number, and one with a NaN gives NaN.

    >>> cond([[[1, 0], [0, 8]], [[1, 0], [0, 0]]])
    array([ 8., inf])
    """
    library = library_of(x)
    return library.wrap(norms.cond(library, x, p, backend), None)


def matrix_rank(
    A: Array, tol: Array = None, hermitian: bool = False, *, rtol: Array = None, backend: Backend = "auto"
) -> Array:
    """Count the singular values of matrices (…, m, n) that exceed `tol`, or `rtol` times the largest.

    Either may be an array (…). By default `rtol` is max(m, n)·eps. With `hermitian` it reads the lower triangles. A
    vector or a number has the rank 1 unless it is zero. It raises `LinAlgError` for a matrix that is not finite.

    >>> matrix_rank([[[1, 2], [3, 4]], [[1, 2], [2, 4]]])
    array([2, 1])
    """
    library, cutoffs = library_of(A), norms.relative_or_absolute(tol, rtol)
    (a,) = library.own((A,))
    if a.ndim < 2:
        return library.astype((a != 0).any(), "int64")
    return norms.matrix_rank(library, a, *cutoffs, hermitian, backend, True)[0]
