"""A pytest plug-in that puts manymat's functions into numpy.linalg, and skips the tests of those that it lacks."""

import functools
import os

import numpy as np
import pytest

import manymat.linalg as la

MISSING = """cond cross diagonal eig eigvals matmul matrix_norm matrix_power matrix_rank matrix_transpose multi_dot norm
    outer tensordot tensorinv tensorsolve trace vecdot vector_norm""".split()  # noqa: SIM905

# Other tests take their expected values from it.
ORACLE = "eigvals"

DIFFERENT = {"test_rcond": "it expects the rank 4 of a matrix of rank 3, from one rounding error of LAPACK's"}

calls = []


def pytest_configure():
    for name in la.status.__all__:
        setattr(np.linalg, name, counted(getattr(la, name)))
    for name in set(MISSING) - {ORACLE}:
        setattr(np.linalg, name, functools.partial(lacking, name, getattr(np.linalg, name)))


def pytest_collection_modifyitems(items):
    for item in items:
        if item.name in DIFFERENT:
            item.add_marker(pytest.mark.xfail(reason=DIFFERENT[item.name]))


def counted(function):
    @functools.wraps(function)
    def call(*arguments, **options):
        calls.append(function)
        try:
            return function(*arguments, **options, backend=os.environ.get("MANYMAT_TEST_BACKEND", "auto"))
        except NotImplementedError as error:
            if "'raw'" in str(error):
                pytest.skip(str(error))
            raise

    return call


def lacking(name, numpys, *arguments, **options):
    if "PYTEST_CURRENT_TEST" not in os.environ:  # The module makes its cases with some as it is imported.
        return numpys(*arguments, **options)
    pytest.skip(f"manymat has no {name}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    calls.clear()
    result = yield
    if not calls:
        pytest.skip("it calls nothing of manymat")
    return result
