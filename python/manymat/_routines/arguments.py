"""numpy's promotion of types, and its errors for shapes."""

from collections.abc import Sequence

from .._libraries.base import FLOATS, Library
from .._types import Array

Results = Sequence[Array]

# The default of an argument for which None has a meaning.
ABSENT: Array = object()


def floats(library: Library, given: Sequence[Array]) -> list[Array]:
    """The library's own arrays, in the one type of float that numpy would give the results."""
    arrays = library.own(given)
    names = list(map(library.dtype, arrays))
    if names.count(names[0]) == len(names) and names[0] in FLOATS:
        return arrays
    for name in names:
        if name not in FLOATS and not name.startswith(("int", "uint", "bool")):
            raise TypeError(f"array type {name} is unsupported in linalg")
    is_double = any(name not in ("float32", "complex64") for name in names)
    common = FLOATS[2 * any(name.startswith("complex") for name in names) + is_double]
    return [
        array if name == common else library.astype(array, common) for array, name in zip(arrays, names, strict=True)
    ]


def expect_matrices(library: Library, a: Array, square: bool = False) -> None:
    shape = a.shape
    if len(shape) < 2:
        raise library.error(f"{a.ndim}-dimensional array given. Array must be at least two-dimensional")
    if square and shape[-2] != shape[-1]:
        raise library.error("Last 2 dimensions of the array must be square")


def matrices(library: Library, given: Array, square: bool = False) -> Array:
    a = given if library.has_floats(given) else floats(library, (given,))[0]
    expect_matrices(library, a, square)
    return a


def each_member(library: Library, numbers: Array, like: Array) -> Array:
    """One number, or one for each member, to compare with each member's singular values."""
    return numbers if isinstance(numbers, int | float) else library.adopt(numbers, like)[..., None]
