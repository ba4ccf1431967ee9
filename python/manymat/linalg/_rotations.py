"""The nearest orthogonal matrix, and the best rigid motion."""

from typing import Literal

from .._libraries import library_of
from .._routines import rotations
from .._types import Array, Backend
from ._results import KabschResult, PolarResult

Side = Literal["right", "left"]


def polar(a: Array, side: Side = "right", *, proper: bool = False, backend: Backend = "auto") -> PolarResult:
    """Decompose matrices (…, m, n) as U·P, where U (…, m, n) is the nearest with orthonormal columns or rows.

    P (…, n, n) is Hermitian and positive semidefinite. With `side="left"` the product is P·U, and P is (…, m, m).
    With `proper`, for real square matrices, U is the nearest rotation: its determinant is +1, and P may have one
    negative eigenvalue. It raises `LinAlgError` for a matrix that is not finite.

    >>> polar([[3, 0], [0, -2]]).U.diagonal().round(6)
    array([ 1., -1.])
    >>> polar([[3, 0], [0, -2]], proper=True).P.diagonal().round(6)
    array([ 3., -2.])
    """
    library = library_of(a)
    u, p, _ = rotations.polar(library, a, side, proper, backend, True)
    return PolarResult(library.wrap(u, a), library.wrap(p, a))


def kabsch(source: Array, target: Array, weights: Array = None, *, backend: Backend = "auto") -> KabschResult:
    """Find the rotation R (…, d, d) and translation t (…, d) that best move points (…, m, d) onto others.

    They minimise the sum of the squared distances from `source @ R.mT + t[..., None, :]` to `target`, each times its
    weight (…, m). The points are real, and d is 2 or 3. R is never a reflection, even for points in a plane, on a line
    or in a mirror. It raises `LinAlgError` for a negative weight, and for input that is not finite.

    >>> rotation, translation = kabsch([[0, 0], [1, 0], [0, 2]], [[5, 5], [5, 6], [3, 5]])
    >>> rotation.round(6) + 0, translation.round(6)
    (array([[ 0., -1.],
           [ 1.,  0.]]), array([5., 5.]))
    """
    library = library_of(source, target, weights)
    return KabschResult(*rotations.kabsch(library, source, target, weights, backend, True)[:2])
