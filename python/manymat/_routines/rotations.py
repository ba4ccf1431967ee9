"""The nearest orthogonal matrix, and the best rigid motion."""

from .._libraries.base import Library
from .._types import IF_POSITIVE_OR_NOT_FINITE, Array
from .arguments import Results, expect_matrices, floats, matrices


def polar(library: Library, given: Array, side: str, proper: bool, backend: str, checked: bool) -> Results:
    if side not in ("right", "left"):
        raise ValueError(f"side must be 'right' or 'left', not {side!r}")
    a, swapaxes = matrices(library, given, square=proper), library.xp.swapaxes
    words, raises = "polar proper=true" if proper else "polar", checked * IF_POSITIVE_OR_NOT_FINITE
    if side == "right":
        return library.run(words, [a], backend, raises)
    u, p, status = library.run(words, [swapaxes(a, -1, -2)], backend, raises)
    return swapaxes(u, -1, -2), swapaxes(p, -1, -2), status


def kabsch(library: Library, source: Array, target: Array, weights: Array, backend: str, checked: bool) -> Results:
    arrays = floats(library, (source, target) if weights is None else (source, target, weights))
    for points in arrays[:2]:
        expect_matrices(library, points)
    if weights is not None:
        if arrays[2].ndim == 0:
            raise ValueError("kabsch needs a weight for each point, not one number")
        arrays[2] = arrays[2][..., None]
    return library.run("kabsch", arrays, backend, checked * IF_POSITIVE_OR_NOT_FINITE)
