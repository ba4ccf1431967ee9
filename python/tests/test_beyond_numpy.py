"""General eigenproblems, and the functions that numpy.linalg lacks, beside scipy."""

import numpy as np
import pytest
import scipy.linalg
from references import adjoint, check_beyond_numpy, close, each_member, well_conditioned
from scipy.spatial.transform import Rotation

import manymat.linalg as la


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_results(random, dtype):
    check_beyond_numpy(random, dtype, 4, backend="cpu")


def test_results_of_the_kernels(random):
    check_beyond_numpy(random, "float32", 2, backend="wgsl")


def test_the_full_svd_has_the_null_vector(random):
    a = random(1, 8, 9, dtype="float32")
    vh = la.svd(a).Vh
    close(vh @ vh.mT, np.eye(9)[None])
    close(a @ vh[0, -1], np.zeros((1, 8)))


def test_the_iteration_ends_on_a_cyclic_shift():
    values = la.eigvals(2 * np.roll(np.eye(4, dtype="f4"), 1, 0)[None])[0]
    close(values[np.argsort(values.real + values.imag / 2)], [-2, -2j, 2j, 2])


def test_a_b_that_is_not_definite_is_named():
    a, b = np.float32([[2, 1], [1, 2]]), np.float32([[[4, 0], [0, 4]], [[1, 2], [2, 1]]])
    values, status = la.status.eigvalsh(a, b=b)
    close(values[0], [0.25, 0.75])
    assert status.tolist() == [0, 2]
    with pytest.raises(np.linalg.LinAlgError, match=r"B is not positive definite: matrix \[1\].*pivot 2"):
        la.eigh(a, b=b)


def test_centring_is_its_own_pseudoinverse():
    a = (np.eye(3) - 1 / 3).astype("f4")
    close(la.pinv(a), a)
    close(la.pinv(a[None])[0], a)


def test_the_exponential_of_a_long_step():
    # Rounding the entries alone moves the result by eps·‖A‖.
    close(la.expm(1000 * np.float32([[[-3, 3], [1, -1]]])), [[[0.25, 0.75]] * 2], scale=20)


def test_points_in_a_plane_are_turned_and_not_mirrored():
    points = np.float32([[[1, 0, 0], [-1, 0, 0], [0, 2, 0], [0, -2, 0]]])
    rotation, translation = la.kabsch(points, points * np.float32([1, -1, 1]))
    close(rotation[0], np.diag([1, -1, -1]))
    close(translation[0], np.zeros(3))


def test_weighted_points_are_aligned_as_in_scipy(random):
    source, target, weights = random(6, 3), random(6, 3), abs(random(6))
    centres = [np.average(points, 0, weights) for points in (source, target)]
    expected = Rotation.align_vectors(target - centres[1], source - centres[0], weights)[0]
    rotation, translation = la.kabsch(source, target, weights)
    close(rotation, expected.as_matrix())
    close(translation, centres[1] - expected.apply(centres[0]))


def test_a_tridiagonal_system_with_a_zero_pivot():
    close(la.solve_tridiagonal(*map(np.float32, ([[3]], [[0, 1]], [[2]], [[4, 5]]))), [[1, 2]])


@pytest.mark.parametrize(
    ("batch", "of_b", "of_x"),
    [
        ((), (3,), (3,)),
        ((), (3, 3), (3, 3)),
        ((3,), (3, 3), (3, 3)),
        ((2,), (3,), (2, 3)),
        ((2,), (1, 3, 4), (2, 3, 4)),
    ],
)
def test_b_holds_vectors_unless_it_has_more_axes_than_the_diagonals(random, batch, of_b, of_x):
    diagonal, b = 2 + abs(random(*batch, 3)), random(*of_b)
    x = la.solve_tridiagonal(np.zeros(2), diagonal, np.zeros(2), b)
    assert x.shape == of_x
    close(x, b / (diagonal if len(of_b) <= diagonal.ndim else diagonal[..., None]))


def test_four_batches_broadcast(random):
    arrays = random(2, 1, 1, 2), 9 + random(3, 1, 3), random(4, 2), random(2, 1, 4, 3)
    whole = [np.broadcast_to(own, (2, 3, 4, own.shape[-1])) for own in arrays]
    close(la.solve_tridiagonal(*arrays), la.solve_tridiagonal(*whole))
    assert la.solve_tridiagonal(np.float32([1]), [3, 3], np.float32([1]), np.float32([1, 1])).dtype == np.float64


def test_only_the_named_triangles_of_a_pair_are_read(random):
    a, b = well_conditioned(random(2, 3, 3, dtype="complex128"))
    for triangle, keep in [("L", np.tril), ("U", np.triu)]:
        close(la.eigvalsh(keep(a), triangle, b=keep(b)), scipy.linalg.eigvalsh(a, b))


@pytest.mark.parametrize("shape", [(2, 4, 3), (2, 3, 4)])
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_factors_of_matrices_that_are_not_square(random, shape, dtype):
    a = random(*shape, dtype=dtype)
    for own, other in zip(la.qr(a, "raw"), np.linalg.qr(a, "raw"), strict=True):
        close(own, other)
    for side in ("right", "left"):
        for at, own in enumerate(la.polar(a, side)):
            close(own, each_member(lambda a, side=side, at=at: scipy.linalg.polar(a, side)[at], a))
    q, r, order = la.qr(a, "complete", pivoting=True)
    close(q @ r, np.take_along_axis(a, order[:, None], -1))
    close(adjoint(q) @ q, np.tile(np.eye(shape[1]), (2, 1, 1)))
    alone, same_order = la.qr(a, "r", pivoting=True)
    close(alone, r[:, :3])
    np.testing.assert_array_equal(same_order, order)


def test_one_singular_matrix_in_single_precision_has_a_root(random):
    for column in random(8, 3, 1, dtype="float32"):
        for root in la.sqrtm(column * column.T), la.fractional_matrix_power(column * column.T, 0.5):
            close(root @ root, column * column.T)


SKEW, INDEFINITE, SINGULAR, NAN = [[1, 1], [-1, 1]], [[1, 0], [0, -1]], [[1, 0], [0, 0]], [[np.nan, 0], [0, 1]]


@pytest.mark.parametrize(
    ("call", "bad", "status", "headline"),
    [
        (lambda la, a: la.eig(a), NAN, -1, "Array must not contain infs or NaNs"),
        (lambda la, a: la.schur(a), NAN, -1, "Array must not contain infs or NaNs"),
        (lambda la, a: la.polar(a), NAN, -1, "Array must not contain infs or NaNs"),
        (lambda la, a: la.kabsch(np.eye(2), np.eye(2), a.sum(-1)), INDEFINITE, 2, "Points cannot be aligned"),
        (lambda la, a: la.expm(a, hermitian=True), SKEW, 2, "Exponential not found"),
        (lambda la, a: la.sqrtm(a), SKEW, 2, "Square root not found"),
        (lambda la, a: la.sqrtm(a), INDEFINITE, 3, "Square root not found"),
        (lambda la, a: la.logm(a), SINGULAR, 3, "Logarithm not found"),
        (lambda la, a: la.fractional_matrix_power(a, -0.5), SINGULAR, 3, "Power not found"),
        (lambda la, a: la.solve_tridiagonal([0], a.sum(-1), [0], [1, 1]), SINGULAR, 2, "Singular matrix"),
    ],
)
def test_a_failed_member_is_named_or_has_a_status(call, bad, status, headline):
    a = np.array([np.eye(2), bad])
    with pytest.raises(np.linalg.LinAlgError, match=headline + r": matrix \[1\]"):
        call(la, a)
    *results, found = call(la.status, a)
    assert found.tolist() == [0, status]
    assert all(np.isfinite(result[0]).all() for result in results)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: la.schur(np.eye(2), "upper"), "output must be"),
        (lambda: la.polar(np.eye(2), "top"), "side must be"),
        (lambda: la.polar(np.eye(3, 2), proper=True), "square"),
        (lambda: la.polar(1j * np.eye(2), proper=True), "real"),
        (lambda: la.qr(np.eye(2), "raw", pivoting=True), "no pivoting"),
        (lambda: la.eigh(np.eye(2), b=np.eye(2, 3)), "square"),
        (lambda: la.kabsch(np.eye(2), np.eye(2), 1), "each point"),
        (lambda: la.kabsch(np.eye(4), np.eye(4)), "2 or 3"),
        (lambda: la.fractional_matrix_power(np.eye(2), np.nan), "finite"),
        (lambda: la.solve_tridiagonal(1, [1, 1], 1, [1, 1]), "one dimension"),
        (lambda: la.solve_tridiagonal([1, 1], [1, 1], [1], [1, 1]), "lower"),
    ],
)
def test_bad_arguments_have_clear_errors(call, words):
    with pytest.raises(ValueError, match=words):
        call()


@pytest.mark.parametrize("shape", [(0, 2, 2), (2, 0, 0)])
def test_empty_shapes(shape):
    a = np.zeros(shape)
    for result in la.expm(a), la.sqrtm(a), la.logm(a), *la.polar(a), *la.schur(a), la.eigh(a, b=a).eigenvectors:
        assert result.shape == shape
    assert la.qr(a, pivoting=True).P.shape == shape[:-1]
