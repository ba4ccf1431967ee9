"""Eigenvalues, eigenvectors and the Schur form."""

from .._libraries.base import Library
from .._types import IF_POSITIVE_OR_NOT_FINITE, Array
from .arguments import Results, expect_matrices, floats, matrices

_COMPLEX = {"float32": "complex64", "float64": "complex128"}


def eigh(library: Library, a: Array, b: Array, triangle: str, vectors: bool, backend: str, checked: bool) -> Results:
    """Of A·v = λ·B·v, unless `b` is None."""
    if triangle not in ("L", "U", "l", "u"):
        raise ValueError("UPLO argument must be 'L' or 'U'")
    options = " upper=true" * (triangle in "Uu") + " values_only=true" * (not vectors)
    raises = checked * IF_POSITIVE_OR_NOT_FINITE
    if b is None:
        return library.run("eigh" + options, [matrices(library, a, square=True)], backend, raises)
    pair = floats(library, (a, b))
    for each in pair:
        expect_matrices(library, each, square=True)
    return library.run("eigh_generalized" + options, pair, backend, raises)


def eig(library: Library, given: Array, vectors: bool, backend: str, checked: bool) -> Results:
    a, raises = matrices(library, given, square=True), checked * IF_POSITIVE_OR_NOT_FINITE
    # The values are not sorted, so their gradient needs the vectors of this same call.
    if not (vectors or library.needs_gradient(a)):
        return library.run("eig values_only=true", [a], backend, raises)
    results = library.run("eig", [a], backend, raises)
    return results if vectors else (results[0], results[-1])


def schur(library: Library, given: Array, output: str, backend: str, checked: bool) -> Results:
    if output not in ("real", "complex", "r", "c"):
        raise ValueError(f"output must be 'real' or 'complex', not {output!r}")
    a = matrices(library, given, square=True)
    if output[0] == "c" and library.dtype(a) in _COMPLEX:
        a = library.astype(a, _COMPLEX[library.dtype(a)])
    return library.run("schur", [a], backend, checked * IF_POSITIVE_OR_NOT_FINITE)
