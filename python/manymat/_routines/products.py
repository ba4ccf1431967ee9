"""Products of matrices."""

from collections.abc import Sequence

from .._libraries.base import FLOATS, Library
from .._types import NEVER, Array


def product(library: Library, a: Array, b: Array, backend: str) -> Array:
    """Of matrices of one type. The library multiplies those of a type that manymat lacks, such as integers."""
    if library.dtype(a) in FLOATS:
        return library.run("matmul", [a, b], backend, NEVER)[0]
    return library.xp.matmul(a, b)


def matmul(library: Library, given_a: Array, given_b: Array, backend: str) -> Array:
    a, b = library.promote((given_a, given_b))
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError("matmul needs arrays of at least one dimension")
    c = product(library, a[None] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b, backend)
    c = c[..., 0, :] if a.ndim == 1 else c
    return c[..., 0] if b.ndim == 1 else c


def multi_dot(library: Library, given: Sequence[Array], backend: str) -> Array:
    if len(given) < 2:
        raise ValueError(f"multi_dot needs at least two arrays, not {len(given)}")
    arrays = library.promote(given)
    for at, array in enumerate(arrays):
        if array.ndim != 2 and not (array.ndim == 1 and at in (0, len(arrays) - 1)):
            if len(arrays) == 2:
                return library.xp.dot(*arrays)
            raise library.error(f"{array.ndim}-dimensional array given. Array must be two-dimensional")
    first, last = arrays[0], arrays[-1]
    inner = [array.shape[0] for array in arrays[1:]]
    cuts = cheapest_cuts([first.shape[0] if first.ndim == 2 else 1, *inner, last.shape[1] if last.ndim == 2 else 1])

    def chain(start: int, end: int) -> Array:
        if end == start + 1:
            return arrays[start]
        return matmul(library, chain(start, cuts[start, end]), chain(cuts[start, end], end), backend)

    return chain(0, len(arrays))


def cheapest_cuts(sizes: Sequence[int]) -> dict[tuple[int, int], int]:
    """Where to cut each slice of a chain of matrices for the fewest operations. Matrix i is sizes[i]×sizes[i + 1]."""
    costs, cuts = {(start, start + 1): 0 for start in range(len(sizes) - 1)}, {}
    for length in range(2, len(sizes)):
        for start in range(len(sizes) - length):
            end = start + length
            for cut in range(start + 1, end):
                cost = costs[start, cut] + costs[cut, end] + sizes[start] * sizes[cut] * sizes[end]
                if cut == start + 1 or cost < costs[start, end]:
                    costs[start, end], cuts[start, end] = cost, cut
    return cuts
