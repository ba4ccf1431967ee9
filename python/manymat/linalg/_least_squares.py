"""Least squares and the pseudoinverse."""

from .._libraries import library_of
from .._routines import least_squares
from .._routines.arguments import ABSENT
from .._types import Array, Backend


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
    x, residuals, rank, s, _ = least_squares.lstsq(library, a, b, rcond, backend, True)
    return library.wrap(x, b), library.wrap(residuals, b), library.wrap(rank, None), s


def pinv(
    a: Array, rcond: Array = None, hermitian: bool = False, *, rtol: Array = ABSENT, backend: Backend = "auto"
) -> Array:
    """Find the pseudoinverses (…, n, m) of matrices (…, m, n).

    Singular values of up to `rcond` times the largest count as zero, by default a few rounding errors. It may be an
    array (…). `rtol` is another name for it, for which None means max(m, n)·eps. It raises `LinAlgError` for a matrix
    that is not finite.

    >>> pinv([[1, 1], [1, 1]]).round(6)
    array([[0.25, 0.25],
           [0.25, 0.25]])
    """
    library, cutoff = library_of(a), least_squares.resolve_cutoff(a, rcond, rtol)
    return library.wrap(least_squares.pinv(library, a, cutoff, None, hermitian, backend, True)[0], a)
