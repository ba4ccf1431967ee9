"""CuPy's arrays."""

from collections.abc import Sequence
from typing import Any

import cupy
from numpy.typing import NDArray

from .._types import Array
from .base import DeviceLibrary, Place

_EXECUTOR = "hip" if cupy.cuda.runtime.is_hip else "cuda"


class Cupy(DeviceLibrary):
    name = "CuPy"
    xp = cupy

    def owns(self, array: Array) -> bool:
        return isinstance(array, cupy.ndarray)

    def adopt(self, array: Array, like: Array) -> Array:
        if self.owns(array):
            return array
        with like.device:
            return cupy.asarray(array)

    def to_host(self, array: Array) -> NDArray[Any]:
        found: NDArray[Any] = array.get()
        return found

    def has_values(self, result: Array) -> bool:
        return _EXECUTOR == "hip" or not cupy.cuda.get_current_stream().is_capturing()

    def device(self, array: Array) -> Place:
        return _EXECUTOR, array.device.id

    def stream(self, place: Place) -> int:
        return int(cupy.cuda.get_current_stream(place[1]).ptr)

    def address(self, array: Array) -> int:
        return int(array.data.ptr)

    def strides(self, array: Array) -> tuple[int, ...] | None:
        size, strides = array.itemsize, array.strides
        return None if any(step % size for step in strides) else tuple(step // size for step in strides)

    def empty(self, shape: Sequence[int], dtype: str, like: Array) -> Array:
        with like.device:
            return cupy.ndarray(shape, dtype)

    def copy(self, array: Array) -> Array:
        with array.device:
            return array.copy(order="C")


CUPY = Cupy()
