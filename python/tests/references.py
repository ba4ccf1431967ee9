"""What each function must give, from numpy in double precision."""

import numpy as np


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def close(found, expected, scale=1):
    found = np.asarray(found)
    assert found.shape == np.shape(expected)
    tolerance = 200 * scale * np.finfo(found.dtype).eps * np.abs(expected).max(initial=1)
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance, equal_nan=False)


def well_conditioned(a):
    """Positive definite, with a condition number of a few."""
    return (a @ adjoint(a) + 2 * a.shape[-1] * np.eye(a.shape[-1])).astype(a.dtype)


def check_all(la, a, tall, b, host=np.asarray, **options):
    """For a positive definite `a`, a `tall` matrix of as many columns, and right-hand sides `b` of `a`."""
    wide_a, wide_tall, wide_b = (host(x).astype(np.promote_types(host(x).dtype, "f8")) for x in (a, tall, b))
    close(host(la.inv(a, **options)), np.linalg.inv(wide_a))
    close(host(la.det(a, **options)), np.linalg.det(wide_a))
    close(host(la.slogdet(a, **options).logabsdet), np.linalg.slogdet(wide_a).logabsdet)
    close(host(la.solve(a, b, **options)), np.linalg.solve(wide_a, wide_b))
    close(host(la.cholesky(a, **options)), np.linalg.cholesky(wide_a))
    close(host(la.cholesky(a, upper=True, **options)), np.linalg.cholesky(wide_a, upper=True))
    close(host(la.eigvalsh(a, **options)), np.linalg.eigvalsh(wide_a))
    values, vectors = map(host, la.eigh(a, **options))
    close(vectors * values[..., None, :] @ adjoint(vectors), wide_a)
    q, r = map(host, la.qr(tall, **options))
    close(q @ np.triu(r), wide_tall)
    u, s, vh = map(host, la.svd(tall, **options))
    close(u[..., : s.shape[-1]] * s[..., None, :] @ vh, wide_tall)
    close(adjoint(u) @ u, np.broadcast_to(np.eye(u.shape[-1]), u.shape))
    close(host(la.svdvals(tall, **options)), np.linalg.svdvals(wide_tall))
    close(host(la.pinv(tall, **options)), np.linalg.pinv(wide_tall))
    close(host(la.pinv(a, hermitian=True, **options)), np.linalg.inv(wide_a))
    close(host(la.lstsq(a, b, **options)[0]), np.linalg.solve(wide_a, wide_b))
