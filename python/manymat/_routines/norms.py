"""Norms, condition numbers and ranks."""

import math
import operator
from collections.abc import Sequence

from numpy.exceptions import AxisError

from .._libraries.base import Library, epsilon
from .._types import Array
from .arguments import Results, each_member, matrices
from .factorizations import svd
from .systems import inv

Order = float | str | None
Axes = int | Sequence[int] | None

# The matrix norms that are norms of the singular values, with the order of those.
_OF_SINGULAR_VALUES: dict[Order, float] = {2: math.inf, -2: -math.inf, "nuc": 1}


def _inexact(library: Library, given: Array) -> Array:
    (x,) = library.own((given,))
    return library.astype(x, "float64") if library.dtype(x).startswith(("int", "uint", "bool")) else x


def _axes(x: Array, given: Axes) -> tuple[int, ...]:
    """Counted from the first."""
    if given is None:
        return tuple(range(x.ndim))
    named = [operator.index(axis) for axis in (given if isinstance(given, Sequence) else [given])]
    for axis in named:
        if not -x.ndim <= axis < x.ndim:
            raise AxisError(axis, x.ndim)
    axes = tuple(axis % x.ndim for axis in named)
    if len(set(axes)) < len(axes):
        raise ValueError(f"an axis is repeated in {given}")
    return axes


def _with_axes(norms: Array, axes: Sequence[int]) -> Array:
    """With a size of 1 in place of each axis that was reduced."""
    return norms[tuple(None if axis in axes else slice(None) for axis in range(norms.ndim + len(axes)))]


def vector_norm(library: Library, given: Array, order: Order, axis: Axes, keep: bool) -> Array:
    x = _inexact(library, given)
    axes = _axes(x, axis)
    if isinstance(order, str):
        raise ValueError(f"Invalid norm order '{order}' for vectors")
    norms = library.vector_norm(x if axes else x[..., None], 2.0 if order is None else float(order), axes or (-1,))
    return _with_axes(norms, axes) if keep else norms


def matrix_norm(library: Library, given: Array, order: Order, axis: Axes, keep: bool, backend: str) -> Array:
    x = _inexact(library, given)
    axes = _axes(x, axis)
    if len(axes) != 2:
        raise ValueError(f"a matrix norm is over two axes, not {len(axes)}")
    norms = _of_matrices(library, library.xp.moveaxis(x, axes, (-2, -1)), order, backend)
    return _with_axes(norms, axes) if keep else norms


def _of_matrices(library: Library, a: Array, order: Order, backend: str) -> Array:
    if order in (None, "fro", "f"):
        return library.vector_norm(a, 2, (-2, -1))
    if order in _OF_SINGULAR_VALUES:
        # As in numpy, a matrix has the same norm alone and in a batch.
        values = svd(library, library.in_double(a, backend), False, False, False, backend, False)[0]
        norms = library.vector_norm(values, _OF_SINGULAR_VALUES[order], (-1,))
        return library.astype(norms, "float32") if library.dtype(a) in ("float32", "complex64") else norms
    if order not in (1, -1, math.inf, -math.inf):
        raise ValueError(f"Invalid norm order for matrices: {order!r}")
    sums = library.vector_norm(a, 1, (-2,) if order in (1, -1) else (-1,))
    return library.vector_norm(sums, math.inf if order in (1, math.inf) else -math.inf, (-1,))


def norm(library: Library, given: Array, order: Order, axis: Axes, keep: bool, backend: str) -> Array:
    """Of vectors or of matrices, by the number of axes."""
    x = _inexact(library, given)
    axes = _axes(x, axis)
    if len(axes) == 1 or (order is None and axis is None):
        return vector_norm(library, x, order, axes, keep)
    if len(axes) != 2:
        raise ValueError(f"a norm is over one axis or two, not {len(axes)}")
    return matrix_norm(library, x, order, axes, keep, backend)


def cond(library: Library, given: Array, order: Order, backend: str) -> Array:
    is_ratio, xp = order in (None, 2, -2), library.xp
    a = matrices(library, given, square=not is_ratio)
    if 0 in a.shape[-2:]:
        raise library.error("an empty matrix has no condition number")
    with library.ignoring_float_errors():
        if is_ratio:
            s, status = svd(library, a, False, False, False, backend, False)
            found = s[..., -1] / s[..., 0] if order == -2 else s[..., 0] / s[..., -1]
            is_known = status <= 0
        else:
            inverse = inv(library, a, backend, False)[0]
            scaled = a
            if order in ("fro", "f"):
                # The squares of either matrix may be out of range where the product of their norms is not.
                largest = library.vector_norm(a, math.inf, (-2, -1))[..., None, None]
                scaled, inverse = a / largest, inverse * largest
            found = _of_matrices(library, scaled, order, backend) * _of_matrices(library, inverse, order, backend)
            is_known = True
    # A NaN that does not come from the input comes from a singular matrix, or from an infinite entry.
    return xp.where(xp.isnan(found) & ~xp.isnan(a).any(-1).any(-1) & is_known, math.inf, found)


def matrix_rank(
    library: Library, given: Array, relative: Array, absolute: Array, hermitian: bool, backend: str, checked: bool
) -> Results:
    """The count of singular values over `absolute`, and over `relative` times the largest. Either may be None."""
    a = matrices(library, given)
    s, status = svd(library, a, False, False, hermitian, backend, checked)
    if relative is None and absolute is None:
        relative = default_rank_cutoff(library, a)
    counts = s > (0 if absolute is None else each_member(library, absolute, s))
    if relative is not None:
        counts = counts & (s > each_member(library, relative, s) * s[..., :1])
    return counts.sum(-1), status


def default_rank_cutoff(library: Library, a: Array) -> float:
    size: int = max(a.shape[-2:])
    return size * epsilon(library.dtype(a))


def relative_or_absolute(tol: Array, rtol: Array) -> tuple[Array, Array]:
    """numpy's two cutoffs of `matrix_rank`, which exclude each other."""
    if tol is not None and rtol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    return rtol, tol
