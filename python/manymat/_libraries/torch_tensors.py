"""PyTorch's tensors as plain arrays."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from .._types import Array
from .base import FLOATS, DeviceLibrary, Place

_EXECUTOR = "hip" if torch.version.hip else "cuda"
_DTYPES = {name: getattr(torch, name) for name in (*FLOATS, "int32", "int64", "uint8", "uint32")}
_HALVES = (torch.float16, torch.bfloat16)
_NAMES = {dtype: name for name, dtype in _DTYPES.items()}


def _is_plain(array: NDArray[Any]) -> bool:
    """Whether a tensor can share its memory."""
    return array.flags.carray and array.dtype.isnative and min(array.strides, default=0) >= 0


class LinAlgError(np.linalg.LinAlgError, torch.linalg.LinAlgError):  # type: ignore[misc, name-defined]
    """Either library's handler takes it."""


class Tensors(DeviceLibrary):
    name = "PyTorch"
    xp = torch
    error = LinAlgError

    def owns(self, array: Array) -> bool:
        return isinstance(array, torch.Tensor)

    def adopt(self, array: Array, like: Array) -> Array:
        if isinstance(array, torch.Tensor):
            return array.float() if array.dtype in _HALVES and torch.is_autocast_enabled(array.device.type) else array
        array = np.asarray(array)
        return torch.from_numpy(
            array if _is_plain(array) else array.astype(array.dtype.newbyteorder("="), order="C")
        ).to(like.device)

    def dtype(self, array: Array) -> str:
        return _NAMES.get(array.dtype) or str(array.dtype).removeprefix("torch.")

    def has_floats(self, array: Array) -> bool:
        return isinstance(array, torch.Tensor) and _NAMES.get(array.dtype) in FLOATS

    def astype(self, array: Array, dtype: str) -> Array:
        return array.to(_DTYPES[dtype])

    def promote(self, given: Sequence[Array]) -> list[Array]:
        arrays = self.own(given)
        common = arrays[0].dtype
        for array in arrays[1:]:
            common = torch.promote_types(common, array.dtype)
        return [array.to(common) for array in arrays]

    def to_host(self, array: Array) -> NDArray[Any]:
        found: NDArray[Any] = array.numpy(force=True)
        return found

    def take_along_axis(self, array: Array, indices: Array, axis: int) -> Array:
        return torch.take_along_dim(array, indices, axis)

    def vector_norm(self, x: Array, order: float, axes: tuple[int, ...]) -> Array:
        is_empty = order == math.inf and any(x.shape[axis] == 0 for axis in axes)
        return torch.linalg.vector_norm(x, 1 if is_empty else order, axes)

    def detach(self, array: Array) -> Array:
        return array.detach()

    def device(self, array: Array) -> Place | None:
        return (_EXECUTOR, array.get_device()) if array.is_cuda else None

    def stream(self, place: Place) -> int:
        # The public way takes as long as a launch.
        return torch._C._cuda_getCurrentRawStream(place[1])

    address = staticmethod(torch.Tensor.data_ptr)  # type: ignore[assignment]

    def strides(self, array: Array) -> tuple[int, ...] | None:
        strides: tuple[int, ...] = array.stride()
        return None if array.is_conj() or array.is_neg() else strides

    def empty(self, shape: Sequence[int], dtype: str, like: Array) -> Array:
        return like.new_empty(shape, dtype=_DTYPES[dtype])

    def copy(self, array: Array) -> Array:
        return array.resolve_conj().resolve_neg().clone(memory_format=torch.contiguous_format)


TENSORS = Tensors()
