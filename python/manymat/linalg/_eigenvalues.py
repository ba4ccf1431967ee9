"""Eigenvalues, eigenvectors and the Schur form."""

from typing import Literal

from .._libraries import library_of
from .._routines import eigenvalues
from .._types import Array, Backend
from ._results import EighResult, EigResult, SchurResult


def eig(a: Array, *, backend: Backend = "auto") -> EigResult:
    """Find the eigenvalues (…, n), in no order, and unit eigenvectors (…, n, n), as columns, of square matrices.

    Both are always complex, and each vector's largest entry is real. A real matrix has values that are exactly real,
    or exact conjugate pairs. It raises `LinAlgError` for a matrix that is not finite.

    >>> values, vectors = eig([[0, -2], [2, 0]])
    >>> values.imag.round(6), abs(vectors[:, 0]).round(3)
    (array([ 2., -2.]), array([0.707, 0.707]))
    """
    library = library_of(a)
    values, vectors, _ = eigenvalues.eig(library, a, True, backend, True)
    return EigResult(values, library.wrap(vectors, a))


def eigvals(a: Array, *, backend: Backend = "auto") -> Array:
    """As `eig`, without the vectors, and faster for it.

    >>> eigvals([[1, 5], [0, 3]])
    array([1.+0.j, 3.+0.j])
    """
    return eigenvalues.eig(library_of(a), a, False, backend, True)[0]


def eigh(a: Array, UPLO: str = "L", *, b: Array = None, backend: Backend = "auto") -> EighResult:
    """Find the eigenvalues (…, n), ascending, and unit eigenvectors (…, n, n), as columns, of Hermitian matrices.

    With positive definite matrices `b` (…, n, n) it solves A·v = λ·B·v, and Vᴴ·B·V is the identity.

    It reads the lower triangles, or with `UPLO="U"` the upper. It raises `LinAlgError` for a matrix that is not
    finite, and for a B that is not positive definite.

    >>> values, vectors = eigh([[2, 1], [1, 2]])
    >>> values.round(6), abs(vectors[:, 1]).round(3)
    (array([1., 3.]), array([0.707, 0.707]))
    >>> eigh([[2, 1], [1, 2]], b=[[4, 0], [0, 4]]).eigenvalues.round(6)
    array([0.25, 0.75])
    """
    library = library_of(a, b)
    values, vectors, _ = eigenvalues.eigh(library, a, b, UPLO, True, backend, True)
    return EighResult(values, library.wrap(vectors, a))


def eigvalsh(a: Array, UPLO: str = "L", *, b: Array = None, backend: Backend = "auto") -> Array:
    """As `eigh`, without the vectors, and faster for it.

    >>> eigvalsh([[2, 1], [1, 2]]).round(6)
    array([1., 3.])
    """
    return eigenvalues.eigh(library_of(a, b), a, b, UPLO, False, backend, True)[0]


def schur(a: Array, output: Literal["real", "complex"] = "real", *, backend: Backend = "auto") -> SchurResult:
    """Decompose square matrices (…, n, n) as Z·T·Zᴴ, with a unitary Z and the eigenvalues on the diagonal of T.

    T is upper triangular if the matrices are complex, or with `output="complex"`. Else both are real, and T has a
    2×2 block for each conjugate pair. It raises `LinAlgError` for a matrix that is not finite. It has no gradient.

    >>> T, Z = schur([[0, 1], [-2, 3]])
    >>> sorted(T.diagonal().round(6).tolist()), float(T[1, 0])
    ([1.0, 2.0], 0.0)
    """
    library = library_of(a)
    t, z, _ = eigenvalues.schur(library, a, output, backend, True)
    return SchurResult(library.wrap(t, a), library.wrap(z, a))
