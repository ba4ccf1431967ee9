"""Cholesky, QR and the SVD."""

from .._libraries.base import Library
from .._types import IF_POSITIVE_OR_NOT_FINITE, NEVER, Array
from .arguments import Results, matrices
from .eigenvalues import eigh


def cholesky(library: Library, given: Array, upper: bool, backend: str, checked: bool) -> Results:
    a, raises = matrices(library, given, square=True), checked * IF_POSITIVE_OR_NOT_FINITE
    # The transpose of A is its conjugate, whose factor is that of U.
    factor, status = library.run("cholesky", [library.xp.swapaxes(a, -1, -2) if upper else a], backend, raises)
    return library.xp.swapaxes(factor, -1, -2) if upper else factor, status


def qr(library: Library, given: Array, mode: str, pivoting: bool, backend: str) -> Results:
    if mode not in ("reduced", "complete", "r", "raw"):
        raise ValueError(f"Unrecognized mode '{mode}'")
    a = matrices(library, given)
    if mode != "raw":
        return library.run(("qr_pivoted mode=" if pivoting else "qr mode=") + mode, [a], backend, NEVER)
    if pivoting:
        raise ValueError("the mode 'raw' has no pivoting")
    factors, tau, status = library.run("qr_raw", [a], backend, NEVER)
    return library.xp.swapaxes(factors, -1, -2), tau, status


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
    values, *rest = eigh(library, given, None, "L", vectors, backend, checked)
    order, xp = library.argsort(-abs(values)), library.xp
    values = library.take_along_axis(values, order, -1)
    if not vectors:
        return abs(values), rest[-1]
    u = library.take_along_axis(rest[0], order[..., None, :], -1)
    return u, abs(values), xp.conj(xp.swapaxes(xp.where(values[..., None, :] < 0, -u, u), -1, -2)), rest[-1]
