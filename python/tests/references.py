"""What each function must give, from numpy or scipy in double precision."""

import numpy as np
import pytest
import scipy.linalg

import manymat
import manymat.linalg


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


# Functions of numpy.linalg or its stand-in, and of arrays of these shapes.
COMPOSED = {
    "cond": (lambda la, a: [la.cond(a, order) for order in (None, -2, 1, -np.inf, "fro", "nuc")], (2, 3, 3)),
    "cross": (lambda la, a, b: [la.cross(a, b, axis=-2)], (2, 3, 4), (3, 1)),
    "diagonal": (lambda la, a: [la.diagonal(a, offset=1), la.trace(a, offset=-1), la.matrix_transpose(a)], (2, 3, 4)),
    "matmul": (lambda la, a, b: [la.matmul(a, b), la.matmul(a, a[0, 0, 0])], (2, 3, 4, 4), (2, 1, 4, 5)),
    "matmul of a vector": (lambda la, a, b: [la.matmul(a, b), la.matmul(a, a)], (3,), (2, 3, 4)),
    "matrix_norm": (lambda la, a: [la.matrix_norm(a, ord=order) for order in ("fro", "nuc", 2, -1, np.inf)], (2, 3, 4)),
    "matrix_power": (lambda la, a: [la.matrix_power(a, n) for n in (0, 1, 5, -2)], (2, 3, 3)),
    "matrix_rank": (
        lambda la, a: [la.matrix_rank(a), la.matrix_rank(a, [1, 1e9]), la.matrix_rank(a, hermitian=True, rtol=0.8)],
        (2, 3, 3),
    ),
    "multi_dot": (lambda la, *chain: [la.multi_dot(chain), la.multi_dot(chain[1:3])], (2,), (2, 4), (4, 3), (3,)),
    "norm": (lambda la, a: [la.norm(a), la.norm(a, 3, 1), la.norm(a, 1, (2, 0), keepdims=True)], (2, 3, 4)),
    "outer": (lambda la, a, b: [la.outer(a, b)], (2,), (3,)),
    "tensordot": (lambda la, a: [la.tensordot(a, a, axes=axes) for axes in (1, (1, 1), ((0, 1), (2, 1)))], (2, 3, 2)),
    "tensorinv": (lambda la, a: [la.tensorinv(a.reshape(2, 2, 4))], (4, 4)),
    "tensorsolve": (lambda la, a, b: [la.tensorsolve(a.reshape(2, 2, 4), b, axes=(0, 1))], (4, 4), (4,)),
    "vecdot": (lambda la, a, b: [la.vecdot(a, b, axis=-2)], (2, 3, 4), (3, 1)),
    "vector_norm": (
        lambda la, a: [la.vector_norm(a, axis=(2, 0), ord=order, keepdims=True) for order in (0, 2, -1.5, -np.inf)],
        (2, 3, 4),
    ),
}


def check_composed(name, random, dtype, put, host):
    function, *shapes = COMPOSED[name]
    arrays = [random(*shape, dtype=dtype) for shape in shapes]
    arrays = [well_conditioned(own) if own.shape[-2:] in ((3, 3), (4, 4)) else own for own in arrays]
    for own, other in zip(function(manymat.linalg, *map(put, arrays)), function(np.linalg, *arrays), strict=True):
        assert host(own).dtype == other.dtype
        if other.dtype.kind == "i":
            np.testing.assert_array_equal(host(own), other, strict=True)
        else:
            close(host(own), other)


def each_member(function, *batches):
    wide = (batch.astype(np.promote_types(batch.dtype, "f8")) for batch in batches)
    return np.array([function(*members) for members in zip(*wide, strict=True)])


def check_beyond_numpy(random, dtype, n, put=np.asarray, host=np.asarray, **options):
    """`eig`, and the functions that numpy.linalg lacks, on five matrices of n×n."""

    def run(name, *arguments, **more):
        def placed(own):
            return put(own) if isinstance(own, np.ndarray) else own

        more = {key: placed(own) for key, own in more.items()}
        results = getattr(manymat.linalg, name)(*map(placed, arguments), **more, **options)
        return [host(own) for own in results] if isinstance(results, tuple) else host(results)

    a, b = random(2, 5, n, n, dtype=dtype)
    hermitian, definite, identity = a + adjoint(a), well_conditioned(b), np.tile(np.eye(n), (5, 1, 1))
    values, vectors = run("eig", a)
    assert values.dtype == vectors.dtype == np.promote_types(dtype, "c8")
    close(vectors * values[:, None], a @ vectors)
    close(np.linalg.norm(vectors, axis=-2), np.ones((5, n)))
    close(np.sort(abs(run("eigvals", a))), np.sort(abs(each_member(np.linalg.eigvals, a))))
    t, z = run("schur", a)
    assert t.dtype == dtype
    close(z @ np.triu(t, 0 if "complex" in dtype else -1) @ adjoint(z), a)
    close(z @ adjoint(z), identity)
    values, vectors = run("eigh", hermitian, b=definite)
    close(values, each_member(scipy.linalg.eigvalsh, hermitian, definite))
    close(adjoint(vectors) @ definite @ vectors, identity)
    close(definite @ vectors * values[:, None], hermitian @ vectors)
    u, p = run("polar", definite @ z)
    close(u, z)
    close(p, adjoint(z) @ definite @ z)
    q, r, order = run("qr", a, pivoting=True)
    close(q @ np.triu(r), np.take_along_axis(a, order[:, None], -1))
    np.testing.assert_array_equal(order, each_member(lambda a: scipy.linalg.qr(a, pivoting=True)[2], a), strict=True)
    close(run("expm", a), each_member(scipy.linalg.expm, a))
    values, vectors = np.linalg.eigh(hermitian.astype(np.promote_types(dtype, "f8")))
    close(run("expm", hermitian, True), vectors * np.exp(values)[:, None] @ adjoint(vectors))
    close(run("sqrtm", definite), each_member(scipy.linalg.sqrtm, definite))
    values, vectors = np.linalg.eigh(definite.astype(np.promote_types(dtype, "f8")))
    close(run("logm", definite), vectors * np.log(values)[:, None] @ adjoint(vectors))
    close(run("fractional_matrix_power", definite, -1.5) @ definite, np.linalg.inv(run("sqrtm", definite)))
    band = np.triu(np.tril(a + definite, 1), -1)
    x = run("solve_tridiagonal", *(band.diagonal(at, 1, 2).copy() for at in (-1, 0, 1)), b)
    close(x, each_member(np.linalg.solve, band, b))
    if "complex" not in dtype:
        t, z = run("schur", a, "complex")
        close(z @ np.triu(t) @ adjoint(z), a)
        u, p = run("polar", a, proper=True)
        close(u @ p, a)
        close(np.linalg.det(u), np.ones(5))
        d = min(n, 3)
        turn = each_member(scipy.linalg.expm, (a - a.mT)[:, :d, :d]).astype(dtype)
        points, shift = random(7, d, dtype=dtype), random(5, d, dtype=dtype)
        found = run("kabsch", points, points @ turn.mT + shift[:, None], 1 + abs(points[:, 0]))
        close(found[0], turn)
        close(found[1], shift)


def check_kabsch_segments(random, put=np.asarray, host=np.asarray, **options):
    (source, target), weights, order = random(2, 40, 3), abs(random(40)), np.arange(40)[::-1].copy()
    for given, indices in [(None, None), (weights, order)]:
        more = [None if own is None else put(own) for own in (given, indices)]
        found = manymat.kabsch_segments(put(source), put(target), [0, 5, 40], *more, **options)
        for at, rows in enumerate(np.split(np.arange(40) if indices is None else order, [5])):
            expected = manymat.linalg.kabsch(source[rows], target[rows], None if given is None else given[rows])
            for own, other in zip(found, expected, strict=True):
                close(host(own)[at], other)
    points = put(source), put(target)
    with pytest.raises(np.linalg.LinAlgError, match=r"aligned: matrix \[1\]"):
        manymat.kabsch_segments(*points, [0, 5, 40], np.where(order == 0, -1, weights), **options)
    for words, arguments in [
        ("offset", ([0, 41],)),
        ("offset", ([5, 0],)),
        ("offset", ([],)),
        ("ind", ([0, 2], None, [0, 40])),
        ("shape", ([0, 2], weights[1:])),
    ]:
        with pytest.raises(ValueError, match=words):
            manymat.kabsch_segments(*points, *arguments, **options)
