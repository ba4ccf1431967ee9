"""Powers, roots, exponentials and logarithms of matrices."""

import math
import operator

from .._libraries.base import Library
from .._types import IF_POSITIVE_OR_NOT_FINITE, NEVER, Array
from .arguments import Results, expect_matrices, matrices
from .products import product
from .systems import inv


def expm(library: Library, given: Array, hermitian: bool, backend: str, checked: bool) -> Results:
    if hermitian:
        return of_hermitian(library, "expm_hermitian", given, backend, checked)
    return library.run("expm", [matrices(library, given, square=True)], backend, NEVER)


def of_hermitian(library: Library, words: str, given: Array, backend: str, checked: bool) -> Results:
    return library.run(words, [matrices(library, given, square=True)], backend, checked * IF_POSITIVE_OR_NOT_FINITE)


def fractional_power(library: Library, given: Array, exponent: float, backend: str, checked: bool) -> Results:
    if getattr(exponent, "requires_grad", False):
        raise NotImplementedError("the exponent has no gradient: detach it")
    if not math.isfinite(exponent):
        raise ValueError(f"the exponent must be finite, not {exponent}")
    return of_hermitian(library, f"powm exponent={float(exponent)}", given, backend, checked)


def whole_exponent(exponent: int) -> int:
    try:
        return operator.index(exponent)
    except TypeError:
        raise TypeError(f"exponent must be an integer, not {type(exponent).__name__}") from None


def matrix_power(library: Library, given: Array, exponent: int, backend: str) -> Array:
    """By repeated squaring, in the type of the matrices unless they have to be inverted."""
    (a,), xp = library.own((given,)), library.xp
    expect_matrices(library, a, square=True)
    exponent = whole_exponent(exponent)
    if exponent == 0:
        return xp.triu(xp.tril(xp.ones_like(a)))
    power = a = a if exponent > 0 else inv(library, a, backend, True)[0]
    for digit in bin(abs(exponent))[3:]:
        power = product(library, power, power, backend)
        if digit == "1":
            power = product(library, power, a, backend)
    return power
