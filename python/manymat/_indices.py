"""Offsets and indices as the kernels take them: 32 bits each, and none negative."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._libraries.base import DeviceLibrary, Library
from ._types import Array


def _expect_integers(name: str, dtype: str, array: Array) -> None:
    if array.ndim != 1 or not (dtype.startswith(("int", "uint")) or len(array) == 0):
        raise ValueError(f"{name} must be a list of integers, not {dtype} of shape {tuple(array.shape)}")


def on_host(library: Library, name: str, given: Array) -> NDArray[Any]:
    array = library.to_host(given) if library.owns(given) else np.asarray(given)
    _expect_integers(name, array.dtype.name, array)
    if array.size and not 0 <= array.min() <= array.max() < 2**32:
        raise ValueError(f"{name} must lie from 0 to 2³² − 1, not from {array.min()} to {array.max()}")
    return np.require(array, np.uint32, ["C", "A"])


def on_device(library: DeviceLibrary, name: str, given: Array, like: Array) -> Array:
    """What is out of range stays so, for the kernel to report."""
    array = library.adopt(given, like)
    library.place([like, array], "auto")
    dtype = library.dtype(array)
    _expect_integers(name, dtype, array)
    if dtype not in ("int32", "uint32"):
        array = library.astype(library.xp.clip(library.astype(array, "int64"), -1, 2**31 - 1), "int32")
    return library.aligned(array)
