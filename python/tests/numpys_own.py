"""A pytest plug-in that puts manymat's functions in the place of all of numpy.linalg's."""

import functools
import inspect
import os

import numpy as np
import pytest

import manymat.linalg as la

NOT_APPLICABLE = {
    "test_dynamic_programming_logic": "it tests numpy's private _multi_dot_matrix_chain_order",
    "test_xerbla_override": "it tests numpy's private lapack_lite",
    "test_blas64_geqrf_lwork_smoketest": "it tests numpy's private lapack_lite",
    "test_blas64_dot": "it tests ndarray.dot, and numpy skips it too",
    "test_sdot_bug_8577": "it tests ndarray.dot, in other processes",
}

DIFFERENT = {
    "test_rcond": "it expects the rank 4 of a matrix of rank 3, whose fourth singular value is a rounding error: "
    "1.3e-16 of the largest in LAPACK, just over the cutoff of 1.1e-16",
}

# numpy computes float32 in double, and these ask for an error under 1.5e-6: about one rounding at the size of their
# numbers. WGSL computes in single precision, and whether it comes so close depends on the GPU.
BEYOND_SINGLE_PRECISION = (
    "TestDet::test_generalized_sq_cases",
    "TestEighCases::test_generalized_herm_cases",
    "TestLstsq::test_sq_cases",
    "TestQR::test_mode_all_but_economic",
)

BACKEND = os.environ.get("MANYMAT_TEST_BACKEND", "auto")

calls = []


def pytest_configure():
    for name in set(np.linalg.__all__) - {"LinAlgError"}:
        setattr(np.linalg, name, counted(getattr(la, name)))


def pytest_collection_modifyitems(items):
    for item in items:
        if item.name in NOT_APPLICABLE:
            item.add_marker(pytest.mark.skip(reason=f"{item.name}: {NOT_APPLICABLE[item.name]}"), append=False)
        if item.name in DIFFERENT:
            item.add_marker(pytest.mark.xfail(reason=DIFFERENT[item.name]))
        if BACKEND == "wgsl" and item.nodeid.endswith(BEYOND_SINGLE_PRECISION):
            item.add_marker(pytest.mark.xfail(reason="it needs float32 to be computed in double"))


def counted(function):
    has_backend = "backend" in inspect.signature(function).parameters
    chosen = {"backend": BACKEND} if has_backend else {}

    @functools.wraps(function)
    def call(*arguments, **options):
        calls.append(function)
        return function(*arguments, **options, **chosen)

    return call


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """A test that never reaches manymat does not count as passed."""
    calls.clear()
    result = yield
    if not calls:
        pytest.skip(f"{item.originalname}: with these parameters it calls nothing")
    return result
