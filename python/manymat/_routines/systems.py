"""Square systems, inverses and determinants."""

import math
from collections.abc import Sequence

from .._libraries.base import Library
from .._types import IF_POSITIVE, NEVER, Array
from .arguments import Results, expect_matrices, floats, matrices


def solve(
    library: Library, given_a: Array, given_b: Array, backend: str, checked: bool, words: str = "solve"
) -> Results:
    a, b = floats(library, (given_a, given_b))
    expect_matrices(library, a, square=True)
    if b.ndim == 0:
        raise ValueError("solve needs a b of at least one dimension")
    is_vector = b.ndim == 1
    x, status = library.run(words, [a, b[:, None] if is_vector else b], backend, checked * IF_POSITIVE)
    return x[..., 0] if is_vector else x, status


def solve_tridiagonal(library: Library, given: Sequence[Array], backend: str, checked: bool) -> Results:
    """For the lower, main and upper diagonals, and B."""
    *diagonals, b = arrays = floats(library, given)
    if any(array.ndim == 0 for array in arrays):
        raise ValueError("solve_tridiagonal needs diagonals and a b of at least one dimension")
    are_vectors = any(b.ndim <= diagonal.ndim for diagonal in diagonals)
    columns = [*(diagonal[..., None] for diagonal in diagonals), b[..., None] if are_vectors else b]
    x, status = library.run("solve_tridiagonal", columns, backend, checked * IF_POSITIVE)
    return x[..., 0] if are_vectors else x, status


def inv(library: Library, given: Array, backend: str, checked: bool) -> Results:
    return library.run("inv", [matrices(library, given, square=True)], backend, checked * IF_POSITIVE)


def det(library: Library, given: Array, backend: str) -> Results:
    """The determinant, its sign and its logarithm."""
    return library.run("det", [matrices(library, given, square=True)], backend, NEVER)


def tensorinv(library: Library, given: Array, count: int, backend: str) -> Array:
    """The first `count` axes are the rows of one matrix, and the others its columns."""
    if count <= 0:
        raise ValueError(f"ind must be positive, not {count}")
    (a,) = floats(library, (given,))
    rows, columns = a.shape[:count], a.shape[count:]
    inverse = inv(library, a.reshape((math.prod(rows), math.prod(columns))), backend, True)[0]
    return inverse.reshape((*columns, *rows))


def tensorsolve(library: Library, given_a: Array, given_b: Array, axes: Sequence[int] | None, backend: str) -> Array:
    a, b = floats(library, (given_a, given_b))
    if axes is not None:
        a = library.xp.moveaxis(a, tuple(axes), tuple(range(-len(axes), 0)))
    rows, columns = a.shape[: b.ndim], a.shape[b.ndim :]
    n = math.prod(columns)
    if math.prod(rows) != n:
        raise library.error(f"the axes {tuple(rows)} of the equations and {tuple(columns)} of X make no square matrix")
    x = solve(library, a.reshape((n, n)), b.reshape((math.prod(b.shape),)), backend, True)[0]
    return x.reshape(tuple(columns))
