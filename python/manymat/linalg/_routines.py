"""numpy.linalg's functions in terms of the registry's routines, on the arrays of any library.

Each gives its results and then the status. With `checked`, a member that has failed raises an error where it does
in numpy.
"""

from collections.abc import Sequence

from .._libraries import library_of
from .._libraries.base import FLOATS, Library, default_cutoff, epsilon
from .._types import IF_POSITIVE, IF_POSITIVE_OR_NOT_FINITE, NEVER, OVERFLOW, Array

Results = Sequence[Array]

# The default of an argument for which None has a meaning.
ABSENT: Array = object()


def floats(library: Library, given: Sequence[Array]) -> list[Array]:
    """The library's own arrays, in the one type of float that numpy would give the results."""
    arrays = library.own(given)
    names = list(map(library.dtype, arrays))
    if names[0] == names[-1] and names[0] in FLOATS:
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


def broadcast(library: Library, a: Array, b: Array) -> list[Array]:
    """With one batch shape. An A of one member stays so, to be factored once."""
    if a.shape[:-2] == b.shape[:-2]:
        return [a, b]
    batch = library.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    if any(size != 1 for size in a.shape[:-2]):
        a = library.xp.broadcast_to(a, (*batch, *a.shape[-2:]))
    return [a, library.xp.broadcast_to(b, (*batch, *b.shape[-2:]))]


def adjoint(library: Library, a: Array) -> Array:
    return library.xp.conj(library.xp.swapaxes(a, -1, -2))


def cholesky(library: Library, given: Array, upper: bool, backend: str, checked: bool) -> Results:
    a, raises = matrices(library, given, square=True), checked * IF_POSITIVE_OR_NOT_FINITE
    # The transpose of A is its conjugate, whose factor is that of U.
    factor, status = library.run("cholesky", [library.xp.swapaxes(a, -1, -2) if upper else a], backend, raises)
    return library.xp.swapaxes(factor, -1, -2) if upper else factor, status


def qr(library: Library, given: Array, mode: str, backend: str) -> Results:
    if mode == "raw":
        raise NotImplementedError("manymat has no mode 'raw' of qr")
    if mode not in ("reduced", "complete", "r"):
        raise ValueError(f"Unrecognized mode '{mode}'")
    return library.run("qr mode=" + mode, [matrices(library, given)], backend, NEVER)


def eigh(library: Library, given: Array, triangle: str, vectors: bool, backend: str, checked: bool) -> Results:
    if triangle not in ("L", "U", "l", "u"):
        raise ValueError("UPLO argument must be 'L' or 'U'")
    words = "eigh" + " upper=true" * (triangle in "Uu") + " values_only=true" * (not vectors)
    return library.run(words, [matrices(library, given, square=True)], backend, checked * IF_POSITIVE_OR_NOT_FINITE)


def svd(
    library: Library, given: Array, full: bool, vectors: bool, hermitian: bool, backend: str, checked: bool
) -> Results:
    if hermitian:
        return _hermitian_svd(library, given, vectors, backend, checked)
    a, raises = matrices(library, given), checked * IF_POSITIVE_OR_NOT_FINITE
    if not vectors:
        return library.run("svd values_only=true", [a], backend, raises)
    u, s, vh, status = library.run("svd", [a], backend, raises)
    if full and a.shape[-2] > a.shape[-1]:
        u = _completed(library, u, backend)
    if full and a.shape[-2] < a.shape[-1]:
        vh = library.xp.swapaxes(_completed(library, library.xp.swapaxes(vh, -1, -2), backend), -1, -2)
    return u, s, vh, status


def _completed(library: Library, columns: Array, backend: str) -> Array:
    """Orthonormal columns, and after them those that make a square of them."""
    q = library.run("qr mode=complete", [library.detach(columns)], backend, NEVER)[0]
    return library.xp.concatenate([columns, q[..., columns.shape[-1] :]], axis=-1)


def _hermitian_svd(library: Library, given: Array, vectors: bool, backend: str, checked: bool) -> Results:
    values, *rest = eigh(library, given, "L", vectors, backend, checked)
    order = library.argsort(-abs(values))
    values = library.take_along_axis(values, order, -1)
    if not vectors:
        return abs(values), rest[-1]
    u = library.take_along_axis(rest[0], order[..., None, :], -1)
    return u, abs(values), adjoint(library, library.xp.where(values[..., None, :] < 0, -u, u)), rest[-1]


def solve(
    library: Library, given_a: Array, given_b: Array, backend: str, checked: bool, words: str = "solve"
) -> Results:
    a, b = floats(library, (given_a, given_b))
    expect_matrices(library, a, square=True)
    if b.ndim == 0:
        raise ValueError("solve needs a b of at least one dimension")
    is_vector = b.ndim == 1
    x, status = library.run(
        words, broadcast(library, a, b[:, None] if is_vector else b), backend, checked * IF_POSITIVE
    )
    return x[..., 0] if is_vector else x, status


def inv(library: Library, given: Array, backend: str, checked: bool) -> Results:
    return library.run("inv", [matrices(library, given, square=True)], backend, checked * IF_POSITIVE)


def det(library: Library, given: Array, backend: str) -> Results:
    """The determinant, its sign and its logarithm."""
    return library.run("det", [matrices(library, given, square=True)], backend, NEVER)


def pinv(
    library: Library, given: Array, relative: Array, absolute: Array, hermitian: bool, backend: str, checked: bool
) -> Results:
    """Singular values of up to `relative` times the largest, or of up to `absolute`, count as zero."""
    a, xp = matrices(library, given), library.xp
    if not hermitian and absolute is None and (relative is None or isinstance(relative, int | float)):
        words = "pinv" if relative is None else f"pinv rcond={float(min(max(relative, 0), 1))}"
        x, _, status = library.run(words, [a], backend, checked * IF_POSITIVE_OR_NOT_FINITE)
        return x, status
    # Each member is scaled, so that neither its singular values nor their inverses overflow.
    scaled = library.detach(xp.tril(a) if hermitian else a)
    scale = library.largest(abs(scaled)) if a.shape[-2] and a.shape[-1] else abs(scaled).sum((-2, -1))
    scale = xp.where(xp.isfinite(scale) & (scale > 0), scale, 1)[..., None, None]
    u, s, vh, status = svd(library, scaled / scale, False, True, hermitian, backend, checked)
    if relative is None:
        relative = 0.0 if absolute is not None else default_cutoff(s.shape[-1], library.dtype(a))
    counts = s > _each_member(library, relative, s) * s[..., :1]
    if absolute is not None:
        counts = counts & (s * scale[..., 0] > _each_member(library, absolute, s))
    rows = xp.where(counts[..., None], vh / xp.where(counts, s, 1)[..., None], 0)
    words = "matmul transpose_a=conjugate transpose_b=conjugate"
    x = library.run(words, broadcast(library, rows, u), backend, NEVER)[0] / scale
    status = xp.where((status == 0) & ~xp.isfinite(x).all(-1).all(-1), OVERFLOW, status)
    return library.as_pinv_of(broadcast(library, a, x)[0], x, backend), status


def _each_member(library: Library, numbers: Array, like: Array) -> Array:
    return numbers if isinstance(numbers, int | float) else library.adopt(numbers, like)[..., None]


def least_squares(library: Library, a: Array, b: Array, rcond: float | None, backend: str, checked: bool) -> Results:
    """X and the rank, for arrays that `floats` has given."""
    if a.shape[-2] != b.shape[-2]:
        raise library.error("Incompatible dimensions")
    words = "lstsq" if rcond is None else f"lstsq rcond={float(rcond)}"
    return library.run(words, broadcast(library, a, b), backend, checked * IF_POSITIVE)


def squared_residuals(library: Library, a: Array, b: Array, x: Array, backend: str) -> Array:
    residuals = library.run("matmul", broadcast(library, a, x), backend, NEVER)[0] - b
    return (abs(residuals) ** 2).sum(-2)


def lstsq(
    library: Library, given_a: Array, given_b: Array, rcond: float | None, backend: str, checked: bool
) -> Results:
    a, b = floats(library, (given_a, given_b))
    is_vector = b.ndim == 1
    b = b[:, None] if is_vector else b
    expect_matrices(library, a)
    expect_matrices(library, b)
    (m, n), unit = a.shape[-2:], epsilon(library.dtype(a))
    # numpy's default would drop columns of a long matrix in single precision, which numpy computes in double.
    if rcond is None:
        rcond = unit * max(m, n) if unit < 1e-10 else None
    elif not 0 < rcond < 1:
        rcond = unit / 2
    x, rank, status = least_squares(library, a, b, rcond, backend, checked)
    s, status_of_a = library.run("svd values_only=true", [a], backend, checked * IF_POSITIVE_OR_NOT_FINITE)
    x = library.after(x, status_of_a) if checked else x
    if s.shape[:-1] != rank.shape:
        s = library.xp.broadcast_to(s, (*rank.shape, s.shape[-1]))
    residuals = squared_residuals(library, a, b, x, backend)
    # Only where a result is waited for anyway may its shape follow the rank, as numpy's does.
    is_known = checked and x.ndim == 2 and library.has_values(rank)
    if m <= n or (is_known and int(rank) < n and int(status) == 0):
        residuals = residuals[..., :0]
    return x[..., 0] if is_vector else x, residuals, rank, s, status


def resolve_cutoff(given: Array, rcond: Array, rtol: Array) -> Array:
    """numpy's two names for the cutoff of `pinv`."""
    if rtol is ABSENT:
        return rcond
    if rcond is not None:
        raise ValueError("`rtol` and `rcond` can't be both set.")
    if rtol is None:
        library = library_of(given)
        a = matrices(library, given)
        return max(a.shape[-2:]) * epsilon(library.dtype(a))
    return rtol
