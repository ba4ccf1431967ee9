"""JAX's arrays, through DLPack. JAX has no current stream, so a call runs on the default one and waits for it."""

import importlib
from collections.abc import Sequence
from typing import Any

from .. import _native
from .._types import Array
from .base import DeviceLibrary, Place, packed_strides

jax: Any = importlib.import_module("jax")

# DLPack's kinds of device, each with its executor and its number for the default stream.
_KINDS = {2: ("cuda", 1), 10: ("hip", 0)}


class Jax(DeviceLibrary):
    name = "JAX"
    xp = jax.numpy

    def owns(self, array: Array) -> bool:
        if isinstance(array, jax.core.Tracer):
            raise TypeError("manymat takes JAX's arrays, but cannot be traced by jit, grad or vmap")
        return isinstance(array, jax.Array)

    def adopt(self, array: Array, like: Array) -> Array:
        return array if self.owns(array) else jax.device_put(self.xp.asarray(array), min(like.devices(), key=str))

    def astype(self, array: Array, dtype: str) -> Array:
        return array.astype(jax.dtypes.canonicalize_dtype(dtype))

    def device(self, array: Array) -> Place | None:
        if len(array.devices()) > 1 or next(iter(array.devices())).platform != "gpu":
            return None
        kind, ordinal = array.__dlpack_device__()
        return (_KINDS[kind][0], ordinal) if kind in _KINDS else None

    def stream(self, place: Place) -> int:
        return 0

    def _describe(self, array: Array) -> tuple[int, list[int] | None]:
        """The export also makes the default stream wait for the array."""
        return _native.describe_capsule(array.__dlpack__(stream=_KINDS[array.__dlpack_device__()[0]][1]))

    def address(self, array: Array) -> int:
        return self._describe(array)[0]

    def strides(self, array: Array) -> tuple[int, ...]:
        return tuple(self._describe(array)[1] or packed_strides(array.shape))

    def empty(self, shape: Sequence[int], dtype: str, like: Array) -> Array:
        # Only a copy is sure to share its memory with no other array.
        return self.copy(self.xp.zeros(shape, dtype, device=like.device))

    def copy(self, array: Array) -> Array:
        return self.xp.array(array, copy=True)

    def finish(self, plan: _native.Plan, place: Place) -> None:
        plan.wait(0)


JAX = Jax()
