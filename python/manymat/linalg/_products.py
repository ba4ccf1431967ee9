"""Products, and the functions that only pick or move entries. All keep the type that their arguments promote to."""

from collections.abc import Sequence
from typing import Any

from .._libraries import library_of
from .._routines import products
from .._types import Array, Backend


def matmul(x1: Array, x2: Array, /, *, backend: Backend = "auto") -> Array:
    """Multiply matrices (…, m, k) by matrices (…, k, n), whose batches broadcast. Either may be one vector (k).

    >>> matmul([[[1.0, 2.0]], [[3.0, 4.0]]], [1, 10])
    array([[21.],
           [43.]])
    """
    library = library_of(x1, x2)
    return library.wrap(products.matmul(library, x1, x2, backend), x1)


def multi_dot(arrays: Sequence[Array], *, out: Array = None, backend: Backend = "auto") -> Array:
    """Multiply a chain of single matrices, in the order that takes the fewest operations. Each end may be a vector.

    The product is also written to `out`, which is then the result.

    >>> float(multi_dot([[1, 2], [[1, 0], [0, 10]], [3.0, 4.0]]))
    83.0
    """
    library = library_of(*arrays)
    product = products.multi_dot(library, arrays, backend)
    if out is None:
        return library.wrap(product, arrays[0])
    if (out.shape, out.dtype) != (product.shape, product.dtype):
        raise ValueError(f"out must have the shape {tuple(product.shape)} and the type {product.dtype}")
    out[...] = product
    return out


def tensordot(x1: Array, x2: Array, /, *, axes: int | Sequence[int | Sequence[int]] = 2) -> Array:
    """Sum the products of entries over the last `axes` axes of `x1` and the first of `x2`, or over two lists of axes.

    >>> tensordot([[1, 2], [3, 4]], [1, 10], axes=([0], [0]))
    array([31, 42])
    """
    library = library_of(x1, x2)
    if isinstance(axes, Sequence):
        # PyTorch takes only lists.
        axes = [[own] if isinstance(own, int) else own for own in axes]
    return library.xp.tensordot(*library.promote((x1, x2)), axes)


def vecdot(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """Find the inner products of vectors along an axis, with the conjugates of `x1`. The other axes broadcast.

    >>> vecdot([[1j, 2], [3, 4]], [1j, 10])
    array([21.+0.j, 40.+3.j])
    """
    library = library_of(x1, x2)
    a, b = (library.xp.moveaxis(x, axis, -1) for x in library.promote((x1, x2)))
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"the vectors have different lengths: {a.shape[-1]} and {b.shape[-1]}")
    return library.vecdot(a, b)


def outer(x1: Array, x2: Array, /) -> Array:
    """Multiply each entry of one vector (m) by each of another (n), into a matrix (m, n).

    >>> outer([1, 2], [1, 10])
    array([[ 1, 10],
           [ 2, 20]])
    """
    a, b = library_of(x1, x2).own((x1, x2))
    if a.ndim != 1 or b.ndim != 1:
        raise ValueError(f"Input arrays must be one-dimensional, not of {a.ndim} and {b.ndim} dimensions")
    return a[:, None] * b


def cross(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """Find the cross products of vectors along an axis of size 3. The other axes broadcast.

    >>> cross([1, 0, 0], [0, 1, 0])
    array([0, 0, 1])
    """
    library = library_of(x1, x2)
    a, b = (library.xp.moveaxis(x, axis, -1) for x in library.promote((x1, x2)))
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise ValueError(
            f"both input arrays must be (arrays of) 3-dimensional vectors, not of {a.shape[-1]} and {b.shape[-1]}"
        )
    return library.xp.stack([a[..., i] * b[..., j] - a[..., j] * b[..., i] for i, j in ((1, 2), (2, 0), (0, 1))], axis)


def matrix_transpose(x: Array, /) -> Array:
    """Transpose matrices (…, m, n), without conjugating them.

    >>> matrix_transpose([[[1, 2]]]).shape
    (1, 2, 1)
    """
    library = library_of(x)
    return library.wrap(library.xp.swapaxes(_of_any_type(x), -1, -2), x)


def diagonal(x: Array, /, *, offset: int = 0) -> Array:
    """Take the diagonal of each matrix (…, m, n), or the one that lies `offset` places above it.

    >>> diagonal([[1, 2, 3], [4, 5, 6]], offset=1)
    array([2, 6])
    """
    return library_of(x).xp.diagonal(_of_any_type(x), offset, -2, -1)


def trace(x: Array, /, *, offset: int = 0, dtype: Any = None) -> Array:
    """Sum what `diagonal` takes, in the array library's `dtype`.

    >>> trace([[[1, 2], [3, 4]]])
    array([5])
    """
    return diagonal(x, offset=offset).sum(-1, dtype=dtype)


def _of_any_type(matrices: Array) -> Array:
    (a,) = library_of(matrices).own((matrices,))
    if a.ndim < 2:
        raise ValueError(f"the array must be at least 2-dimensional, not {a.ndim}-dimensional")
    return a
