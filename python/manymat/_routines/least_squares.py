"""Least squares and the pseudoinverse."""

import math

from .._libraries import library_of
from .._libraries.base import Library, default_cutoff, epsilon
from .._types import IF_POSITIVE, IF_POSITIVE_OR_NOT_FINITE, NEVER, OVERFLOW, Array
from .arguments import ABSENT, Results, each_member, expect_matrices, floats, matrices
from .factorizations import svd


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
    scale = library.vector_norm(scaled, math.inf, (-2, -1))
    scale = xp.where(xp.isfinite(scale) & (scale > 0), scale, 1)[..., None, None]
    u, s, vh, status = svd(library, scaled / scale, False, True, hermitian, backend, checked)
    if relative is None:
        relative = 0.0 if absolute is not None else default_cutoff(s.shape[-1], library.dtype(a))
    counts = s > each_member(library, relative, s) * s[..., :1]
    if absolute is not None:
        counts = counts & (s * scale[..., 0] > each_member(library, absolute, s))
    rows = xp.where(counts[..., None], vh / xp.where(counts, s, 1)[..., None], 0)
    words = "matmul transpose_a=conjugate transpose_b=conjugate"
    x = library.run(words, [rows, u], backend, NEVER)[0] / scale
    status = xp.where((status == 0) & ~xp.isfinite(x).all(-1).all(-1), OVERFLOW, status)
    return library.as_pinv_of(a, x, backend), status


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


def solution(library: Library, a: Array, b: Array, rcond: float | None, backend: str, checked: bool) -> Results:
    """X and the rank, for arrays that `floats` has given."""
    if a.shape[-2] != b.shape[-2]:
        raise library.error("Incompatible dimensions")
    words = "lstsq" if rcond is None else f"lstsq rcond={float(rcond)}"
    return library.run(words, [a, b], backend, checked * IF_POSITIVE)


def squared_residuals(library: Library, a: Array, b: Array, x: Array, backend: str) -> Array:
    residuals = library.run("matmul", [a, x], backend, NEVER)[0] - b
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
    x, rank, status = solution(library, a, b, rcond, backend, checked)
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
