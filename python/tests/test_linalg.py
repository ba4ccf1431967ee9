"""manymat.linalg beside numpy.linalg."""

import inspect

import numpy as np
import pytest
from references import check_all, close, well_conditioned

import manymat.linalg as la

# Those of numpy's that take one batch of matrices or two, and have a status.
FUNCTIONS = sorted(set(la.status.__all__) & set(np.linalg.__all__) - {"matrix_power", "matrix_rank"})


def call(function, a, **options):
    return function(a, a, **options) if function.__name__ in ("solve", "lstsq") else function(a, **options)


def each(results):
    return results if isinstance(results, tuple) else (results,)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_results(random, backend, dtype):
    a, tall, b = (random(2, 5, *shape, dtype=dtype) for shape in [(2, 2), (3, 2), (2, 2)])
    check_all(la, well_conditioned(a), tall, b, backend=backend)


def parameters(module, name):
    return list(inspect.signature(getattr(module, name)).parameters.values())


@pytest.mark.parametrize("name", sorted(set(np.linalg.__all__) - {"LinAlgError"}))
def test_signatures_are_numpys(name):
    theirs, ours = parameters(np.linalg, name), parameters(la, name)
    assert all(own.kind == own.KEYWORD_ONLY and own.default is not own.empty for own in ours[len(theirs) :])
    for own, other in zip(ours[: len(theirs)], theirs, strict=True):
        assert (own.name, own.kind) == (other.name, other.kind)
        assert own.default == other.default or (name, own.name) == ("pinv", "rtol")


@pytest.mark.parametrize("name", la.status.__all__)
def test_a_status_comes_for_the_same_arguments(name):
    assert parameters(la.status, name) == parameters(la, name)
    assert parameters(la, name)[-1].name == "backend"


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "f4", ">f4", ">c16", "c8"])
@pytest.mark.parametrize("shape", [(3, 3), (2, 1, 3, 3), (0, 3, 3), (2, 0, 0)])
def test_types_and_shapes_are_numpys(name, dtype, shape):
    if name == "lstsq" and len(shape) > 2:
        shape = shape[-2:]
    a = np.broadcast_to(np.eye(shape[-1], dtype=dtype), shape)
    ours, theirs = call(getattr(la, name), a), call(getattr(np.linalg, name), a)
    if name == "pinv":  # numpy's does not promote the type of empty matrices.
        theirs = theirs.astype(np.linalg.inv(a).dtype)
    assert getattr(ours, "_fields", None) == getattr(theirs, "_fields", None)
    for own, other in zip(each(ours), each(theirs), strict=True):
        assert (type(own), own.shape, own.dtype) == (type(other), other.shape, other.dtype)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_any_layout_gives_the_same_bits_and_is_left_alone(random, name):
    a = well_conditioned(random(4, 3, 3))
    unaligned = np.frombuffer(b"\0" + a.tobytes(), offset=1).reshape(a.shape)
    forms = [np.asfortranarray(a), a[::-1].copy()[::-1], np.repeat(a, 2, -1)[..., ::2], a.astype(">f8"), unaligned]
    expected = call(getattr(la, name), a)
    for form in [*forms, a.tolist()]:
        for own, other in zip(each(call(getattr(la, name), form)), each(expected), strict=True):
            np.testing.assert_array_equal(own, other, strict=True)
            assert not np.isnan(own).any()
        np.testing.assert_array_equal(form, a)


@pytest.mark.parametrize(
    "batches", [((), (4,)), ((4,), ()), ((2, 1), (1, 3)), ((1, 1), (3,)), ((0,), (1,)), ((2, 3), (2, 1))]
)
def test_batches_broadcast(random, batches):
    a, b = well_conditioned(random(*batches[0], 3, 3)), random(*batches[1], 3, 2)
    close(la.solve(a, b), np.linalg.solve(a, b))
    close(la.solve(a, np.ones(3)), np.linalg.solve(a, np.ones(3)))
    close(la.lstsq(a, b)[0], np.linalg.solve(a, b))


def test_least_squares_of_a_batch_are_those_of_each_member(random):
    a, b = random(4, 6, 3), random(4, 6, 2)
    a[2, :, 2] = a[2, :, 0]
    x, residuals, rank, s = la.lstsq(a, b)
    for at in range(4):
        expected = np.linalg.lstsq(a[at], b[at])
        close(x[at], expected[0])
        close(residuals[at], ((a[at] @ expected[0] - b[at]) ** 2).sum(0))
        close(s[at], expected[3])
    assert rank.tolist() == [3, 3, 2, 3]


@pytest.mark.parametrize(
    ("name", "bad", "words"),
    [
        ("inv", 0, "Singular matrix"),
        ("solve", 0, "Singular matrix"),
        ("cholesky", -1, "not positive definite"),
        ("eigh", np.nan, "did not converge"),
        ("svd", np.inf, "did not converge"),
        ("pinv", np.nan, "did not converge"),
    ],
)
def test_a_failed_member_is_named_or_has_a_status(backend, name, bad, words):
    a = np.tile(np.eye(2), (2, 5, 1, 1))
    a[1, 3, 1, 1] = a[1, 4, 1, 1] = bad
    with pytest.raises(np.linalg.LinAlgError, match=words + r": matrix \[1, 3\].*2 of 10"):
        call(getattr(la, name), a, backend=backend)
    *results, status = call(getattr(la.status, name), a, backend=backend)
    assert np.argwhere(status).tolist() == [[1, 3], [1, 4]]
    assert all(np.isfinite(result[0]).all() for result in results)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_bad_arguments_have_clear_errors(name):
    function = getattr(la, name)
    for flat in (1.0, [1.0, 2.0]):
        with pytest.raises(np.linalg.LinAlgError, match="two-dimensional"):
            call(function, flat)
    for dtype in ("float16", "longdouble", "object", "U3"):
        with pytest.raises(TypeError, match="unsupported in linalg"):
            call(function, np.eye(2).astype(dtype))
    with pytest.raises(ValueError, match="there is no backend"):
        call(function, np.eye(2), backend="metal")


def test_shapes_that_do_not_fit_are_refused():
    with pytest.raises(np.linalg.LinAlgError, match="square"):
        la.inv(np.ones((2, 3)))
    with pytest.raises(ValueError, match="rows"):
        la.solve(np.eye(2), np.ones((3, 1)))
    with pytest.raises(ValueError, match="broadcast"):
        la.solve(np.ones((2, 1, 1)), np.ones((3, 1, 1)))


def test_one_matrix_is_computed_in_double_precision(random):
    a = random(6, 6, dtype="float32")
    np.testing.assert_array_max_ulp(la.inv(a), np.linalg.inv(a), 1)
    assert la.status.inv(np.float32([[1e-40]]))[-1] == -2
    close(la.pinv(a[:, :2] @ a[:2]), np.linalg.pinv(a[:2]) @ np.linalg.pinv(a[:, :2]))


def test_a_logarithm_has_no_status_of_overflow():
    assert la.status.slogdet([1e200 * np.eye(2), np.ones((2, 2))])[-1].tolist() == [0, 2]


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("options", [{}, {"hermitian": True}, {"rcond": np.float32([1e-3])}])
def test_pseudoinverses_at_the_ends_of_the_range(options):
    np.testing.assert_allclose(la.pinv(np.full((1, 2, 2), 3e38, "f4"), **options), 1 / 12e38, rtol=1e-4)
    assert la.status.pinv(np.eye(2, dtype="f4")[None] * 1e-39, **options)[-1].tolist() == [-2]
    assert la.pinv(np.ones((1, 0, 0)), **options).shape == (1, 0, 0)


def test_a_nan_in_b_shows_in_the_residuals():
    assert np.isnan(la.lstsq(np.eye(3, 2), [1, np.nan, 1])[1]).tolist() == [True]
