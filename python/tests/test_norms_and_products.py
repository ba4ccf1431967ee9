"""The functions of numpy.linalg that are no routines of their own, on the arrays of each library."""

import dask.array as da
import numpy as np
import pytest
import torch
from references import COMPOSED, check_composed, close

import manymat.linalg as la
from manymat._routines.products import cheapest_cuts

LIBRARIES = {
    "numpy": np.asarray,
    "torch": torch.tensor,
    "dask": lambda a: da.from_array(a, chunks=(1, *a.shape[1:])),
}


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("name", COMPOSED)
def test_results_are_numpys(random, library, dtype, name):
    check_composed(name, random, dtype, LIBRARIES[library], np.asarray)


@pytest.mark.parametrize("types", ["??", "bb", "bf", "ef", "ee", "lf", "fD", "OO"])
@pytest.mark.parametrize("name", ["matmul", "vecdot", "tensordot"])
def test_products_promote_as_in_numpy(name, types):
    a, b = (np.arange(4).reshape(2, 2).astype(own) for own in types)
    np.testing.assert_array_equal(getattr(la, name)(a, b), getattr(np.linalg, name)(a, b), strict=True)


@pytest.mark.parametrize(
    "call",
    [
        lambda la: la.matmul(np.ones((2, 3)), np.ones((2, 3))),
        lambda la: la.matmul(np.ones((2, 1, 1)), np.ones((3, 1, 1))),
        lambda la: la.matmul(1.0, np.ones(1)),
        lambda la: la.multi_dot([np.ones((2, 2)), np.ones(2), np.ones((2, 2))]),
        lambda la: la.multi_dot([np.ones((2, 2)), np.ones((3, 2)), np.ones((2, 2))]),
        lambda la: la.multi_dot([np.ones((2, 2))] * 2, out=np.ones((3, 2, 2))),
        lambda la: la.vecdot(np.ones(1), np.ones(3)),
        lambda la: la.trace(np.ones(3)),
        lambda la: la.norm(np.ones((2, 2, 2)), 2),
        lambda la: la.norm(np.ones(0), -np.inf),
        lambda la: la.matrix_norm(np.ones(2)),
        lambda la: la.vector_norm(np.ones((2, 2)), axis=(0, -2)),
        lambda la: la.cond(np.ones((2, 3)), 1),
        lambda la: la.cond(np.eye(2), 3),
        lambda la: la.matrix_rank([[np.nan]]),
        lambda la: la.tensorsolve(np.zeros((2, 2)), np.ones(2)),
    ],
)
def test_errors_are_of_numpys_classes(call):
    with pytest.raises((ValueError, TypeError)) as theirs:
        call(np.linalg)
    with pytest.raises(theirs.type):
        call(la)


def test_a_chain_is_cut_where_it_is_cheapest():
    assert cheapest_cuts([100, 1, 100, 1])[0, 3] == 1
    assert cheapest_cuts([1, 100, 1, 100])[0, 3] == 2
    assert cheapest_cuts([50, 40, 2, 40, 50])[0, 4] == 2


@pytest.mark.filterwarnings("error")
def test_bad_members_affect_no_others():
    a = np.array([2 * np.eye(2), np.zeros((2, 2)), [[1, np.nan], [0, 1]], 1e200 * np.eye(2)])
    np.testing.assert_array_equal(la.matrix_norm(a, ord=2), [2, 0, np.nan, 1e200])
    for order in (2, 1):
        np.testing.assert_allclose(la.cond(a, order), [1, np.inf, np.nan, 1], rtol=1e-15)
    np.testing.assert_allclose(la.cond(a, "fro"), [2, np.inf, np.nan, 2], rtol=1e-15)
    assert [own.tolist() for own in la.status.matrix_rank(a)] == [[2, 0, 0, 2], [0, 0, -1, 0]]
    for exponent, expected in [(3, [0, 0, -1, -2]), (-3, [0, 1, -1, 0])]:
        powers, status = la.status.matrix_power(a, exponent)
        close(powers[0], 2.0**exponent * np.eye(2))
        np.testing.assert_array_equal(status, np.int32(expected), strict=True)
