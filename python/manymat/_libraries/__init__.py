"""The array libraries. Each is imported when its first array is met."""

import sys

from .._types import Array
from .base import Library
from .for_numpy import NUMPY

_BY_TYPE: dict[type, Library] = {}


def _is_of(array: Array, module: str, kind: str) -> bool:
    return module in sys.modules and isinstance(array, getattr(sys.modules[module], kind))


def _find(array: Array) -> Library:
    if _is_of(array, "torch", "Tensor"):
        from .for_torch import TORCH

        return TORCH
    if _is_of(array, "cupy", "ndarray"):
        from .for_cupy import CUPY

        return CUPY
    if _is_of(array, "dask.array", "Array"):
        from .for_dask import DASK

        return DASK
    if _is_of(array, "jax", "Array"):
        from .for_jax import JAX

        return JAX
    return NUMPY


def library_of(*arrays: Array) -> Library:
    """The one that the results belong to. Any other takes numpy's arrays and lists beside its own."""
    found: Library = NUMPY
    for array in arrays:
        kind = type(array)
        own = _BY_TYPE.get(kind) or _BY_TYPE.setdefault(kind, _find(array))
        if own is not NUMPY and own is not found:
            if found is not NUMPY:
                raise TypeError(f"cannot mix arrays of {found.name} and {own.name}")
            found = own
    return found
