"""Powers, roots, exponentials and logarithms of matrices."""

from .._libraries import library_of
from .._routines import functions
from .._types import Array, Backend


def matrix_power(a: Array, n: int, *, backend: Backend = "auto") -> Array:
    """Raise square matrices (…, m, m) of any type to a whole power.

    A negative power is that of the inverse, so it gives floats, and raises `LinAlgError` for a singular matrix.

    >>> matrix_power([[1, 1], [1, 0]], 10)
    array([[89, 55],
           [55, 34]])
    """
    library = library_of(a)
    return library.wrap(functions.matrix_power(library, a, n, backend), a)


def expm(a: Array, hermitian: bool = False, *, backend: Backend = "auto") -> Array:
    """Find the exponentials of square matrices (…, n, n).

    A member that is not finite gives NaN. With `hermitian` it goes by eigenvalues, and raises `LinAlgError` for a
    matrix that is not Hermitian, or not finite.

    >>> expm([[-3000, 3000], [1000, -1000]]).round(6)
    array([[0.25, 0.75],
           [0.25, 0.75]])
    """
    library = library_of(a)
    return library.wrap(functions.expm(library, a, hermitian, backend, True)[0], a)


def sqrtm(a: Array, *, backend: Backend = "auto") -> Array:
    """Find the positive semidefinite square roots of Hermitian matrices (…, n, n).

    It raises `LinAlgError` for a matrix that is not Hermitian, is not finite, or has an eigenvalue that is negative
    by more than rounding.

    >>> sqrtm([[5, 4], [4, 5]]).round(6)
    array([[2., 1.],
           [1., 2.]])
    """
    library = library_of(a)
    return library.wrap(functions.of_hermitian(library, "sqrtm", a, backend, True)[0], a)


def logm(a: Array, *, backend: Backend = "auto") -> Array:
    """Find the Hermitian logarithms of positive definite matrices (…, n, n).

    It raises `LinAlgError` for a matrix that is not Hermitian, not finite, or not positive definite.

    >>> logm(expm([[2, 1], [1, 2]])).round(6)
    array([[2., 1.],
           [1., 2.]])
    """
    library = library_of(a)
    return library.wrap(functions.of_hermitian(library, "logm", a, backend, True)[0], a)


def fractional_matrix_power(a: Array, t: float, *, backend: Backend = "auto") -> Array:
    """Raise Hermitian matrices (…, n, n) to a real power.

    It raises `LinAlgError` for a matrix that is not Hermitian or not finite, for a negative eigenvalue unless `t` is
    whole, and for an eigenvalue of zero if `t` is negative.

    >>> fractional_matrix_power([[5, 4], [4, 5]], 1.5).round(6)
    array([[14., 13.],
           [13., 14.]])
    """
    library = library_of(a)
    return library.wrap(functions.fractional_power(library, a, t, backend, True)[0], a)
