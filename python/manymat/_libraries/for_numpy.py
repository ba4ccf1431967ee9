"""numpy's arrays, and whatever it takes for one."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

import numpy as np

from .._types import OVERFLOW, Array
from .base import Library, default_cutoff

_DOUBLE = {"float32": "float64", "complex64": "complex128"}
_SINGLE = {double: single for single, double in _DOUBLE.items()}
_IN_DOUBLE_ON = ("auto", "cpu")

# numpy's own products stay in single precision, and roots must know how negative an eigenvalue is by rounding alone.
_NEVER_IN_DOUBLE = ("matmul", "sqrtm", "powm")


class Numpy(Library):
    name = "numpy"
    xp = np

    def owns(self, array: Array) -> bool:
        return True

    def adopt(self, array: Array, like: Array) -> Array:
        return np.asarray(array)

    def own(self, arrays: Sequence[Array]) -> list[Array]:
        return [np.asarray(array) for array in arrays]

    def has_floats(self, array: Array) -> bool:
        return type(array) is np.ndarray and array.dtype.char in "fdFD"

    def vecdot(self, a: Array, b: Array) -> Array:
        return np.vecdot(a, b)

    def ignoring_float_errors(self) -> AbstractContextManager[object]:
        return np.errstate(all="ignore")

    def in_double(self, array: Array, backend: str) -> Array:
        double = _DOUBLE.get(self.dtype(array))
        return array.astype(double) if double and backend in _IN_DOUBLE_ON else array

    def run(self, words: str, arrays: Sequence[Array], backend: str, raises: int) -> list[Array]:
        """As in numpy, one matrix is computed in double precision. A batch is not, nor is anything on a GPU."""
        dtype = self.dtype(arrays[0])
        is_one_single = dtype in _DOUBLE and all(array.ndim == 2 for array in arrays)
        if not is_one_single or backend not in _IN_DOUBLE_ON or words.startswith(_NEVER_IN_DOUBLE):
            return super().run(words, arrays, backend, raises)
        if words == "pinv":
            words += f" rcond={default_cutoff(min(arrays[0].shape), dtype)}"
        *results, status = super().run(words, [array.astype(_DOUBLE[dtype]) for array in arrays], backend, raises)
        with np.errstate(over="ignore"):
            results = [result.astype(_SINGLE.get(self.dtype(result), result.dtype)) for result in results]
        if not status and not all(np.isfinite(result).all() for result in results):
            status[()] = OVERFLOW
        return [*results, status]

    def wrap(self, result: Array, given: Array) -> Array:
        """A result of no dimensions is a scalar, and any other of the argument's class."""
        if not result.ndim:
            return result[()]
        if type(given) is np.ndarray or not hasattr(given, "__array_wrap__"):
            return result
        return given.__array_wrap__(result)


NUMPY = Numpy()
