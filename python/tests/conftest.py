import os

import numpy as np
import pytest

import manymat.linalg as la


def skip_unless(condition, need):
    """As the Rust tests do, it fails instead if MANYMAT_REQUIRE names what is missing."""
    if not condition:
        assert need not in os.environ.get("MANYMAT_REQUIRE", "").split(","), f"{need} is required"
        pytest.skip(f"there is no {need}")


@pytest.fixture
def random():
    generator = np.random.default_rng(7)

    def draw(*shape, dtype="float64"):
        values = generator.standard_normal(shape)
        return (values + 1j * generator.standard_normal(shape) if "complex" in dtype else values).astype(dtype)

    return draw


@pytest.fixture(params=["cpu", "wgsl"])
def backend(request):
    la.inv([[1.0]], backend=request.param)
    return request.param
