"""The types that the package's signatures share."""

from typing import Any, Literal, TypeAlias

# An array of numpy, PyTorch, CuPy, JAX or Dask, or whatever numpy takes for one.
Array: TypeAlias = Any

Backend: TypeAlias = Literal["auto", "wgsl", "cpu", "cuda", "rocm"]

# Which statuses of a member raise an error.
NEVER = 0
IF_POSITIVE = 1
IF_POSITIVE_OR_NOT_FINITE = 2

# The statuses of a member whose input holds a NaN or an infinity, and of one whose result has overflowed.
NOT_FINITE = -1
OVERFLOW = -2
