"""Square systems, inverses and determinants."""

from collections.abc import Sequence

from .._libraries import library_of
from .._routines import systems
from .._types import Array, Backend
from ._results import SlogdetResult


def solve(a: Array, b: Array, *, backend: Backend = "auto") -> Array:
    """Solve A·X = B for square matrices `a` (…, n, n), and `b` (…, n, k) or one vector (n).

    The batches broadcast, and one A is factored once. For a batch of vectors, pass `b[..., None]`. It raises
    `LinAlgError` for a singular matrix. A member with input that is not finite is all NaN.

    >>> solve([[2, 0], [1, 1]], [2, 3])
    array([1., 2.])
    """
    library = library_of(a, b)
    return library.wrap(systems.solve(library, a, b, backend, True)[0], b)


def solve_tridiagonal(lower: Array, diagonal: Array, upper: Array, b: Array, *, backend: Backend = "auto") -> Array:
    """Solve A·X = B, with pivoting, where A has a `diagonal` (…, n), and `lower` and `upper` (…, n − 1) beside it.

    `b` holds vectors (…, n) if it has no more dimensions than one of the diagonals, and else matrices (…, n, k). The
    batches broadcast. It raises `LinAlgError` for a singular matrix. A member with input that is not finite is all NaN.

    >>> solve_tridiagonal([3], [0, 1], [2], [4, 5]).round(6)
    array([1., 2.])
    """
    arrays = lower, diagonal, upper, b
    library = library_of(*arrays)
    return library.wrap(systems.solve_tridiagonal(library, arrays, backend, True)[0], b)


def inv(a: Array, *, backend: Backend = "auto") -> Array:
    """Invert square matrices (…, n, n).

    It raises `LinAlgError` for a singular matrix. A member that is not finite gives NaN.

    >>> inv([[[2]], [[0]]])
    Traceback (most recent call last):
    numpy.linalg.LinAlgError: Singular matrix: matrix [1]: singular: pivot 1 is zero, counting from 1
    """
    library = library_of(a)
    return library.wrap(systems.inv(library, a, backend, True)[0], a)


def det(a: Array, *, backend: Backend = "auto") -> Array:
    """Find the determinants (…) of square matrices (…, n, n).

    >>> det([[[1, 2], [3, 4]], [[1, 2], [2, 4]]]).round(6)
    array([-2.,  0.])
    """
    library = library_of(a)
    return library.wrap(systems.det(library, a, backend)[0], None)


def slogdet(a: Array, *, backend: Backend = "auto") -> SlogdetResult:
    """Find the sign and the logarithm of the magnitude of each determinant, which are right even where that overflows.

    >>> sign, logabsdet = slogdet([[0, 1], [1, 0]])
    >>> float(sign), float(logabsdet)
    (-1.0, 0.0)
    """
    library = library_of(a)
    _, sign, logarithm, _ = systems.det(library, a, backend)
    return SlogdetResult(library.wrap(sign, None), library.wrap(logarithm, None))


def tensorinv(a: Array, ind: int = 2, *, backend: Backend = "auto") -> Array:
    """Invert one square matrix whose rows are the first `ind` axes of `a`, and whose columns are the others.

    The result has the columns' axes first. It raises `LinAlgError` if that matrix is singular, or is not square.

    >>> tensorinv([[[2, 0]], [[0, 4]]], ind=1)
    array([[[0.5 , 0.  ],
            [0.  , 0.25]]])
    """
    return systems.tensorinv(library_of(a), a, ind, backend)


def tensorsolve(a: Array, b: Array, axes: Sequence[int] | None = None, *, backend: Backend = "auto") -> Array:
    """Find the X for which `tensordot(a, x, axes=x.ndim)` is `b`, where `a` has the axes of `b` and then those of X.

    The `axes` of `a` are first moved to its end. It raises `LinAlgError` if the system is singular, or is not square.

    >>> tensorsolve([[[2, 0]], [[0, 4]]], [1, 1])
    array([[0.5 , 0.25]])
    """
    return systems.tensorsolve(library_of(a, b), a, b, axes, backend)
