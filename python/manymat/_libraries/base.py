"""What the package needs of an array library, and how a routine runs on its arrays."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._types import IF_POSITIVE_OR_NOT_FINITE, NOT_FINITE, Array

# An executor's name, and the number of one of its devices.
Place = tuple[str, int]

# An array's shape, its strides in elements, and its address modulo 16.
Strided = tuple[tuple[int, ...], tuple[int, ...], int]

FLOATS = ("float32", "float64", "complex64", "complex128")

routine_of = lru_cache(maxsize=256)(_native.Routine)

# numpy takes microseconds to spell a type's name.
_NAMES: dict[Any, str] = {np.dtype(name): name for name in FLOATS}


def name_of(dtype: Any) -> str:
    return _NAMES.get(dtype) or str(dtype.name)


def epsilon(dtype: str) -> float:
    return 2.0**-23 if dtype in ("float32", "complex64") else 2.0**-52


def default_cutoff(count: int, dtype: str) -> float:
    """The registry's for `pinv`, among so many singular values."""
    return 4 * math.sqrt(count + 2) * epsilon(dtype)


@lru_cache(maxsize=256)
def _allocations(plan: _native.Plan) -> list[tuple[str, tuple[int, ...]]]:
    """Its results and then any workspace."""
    workspace = [("uint8", (plan.workspace_bytes,))] if plan.workspace_bytes else []
    return [(dtype, tuple(shape)) for dtype, shape in plan.results] + workspace


@lru_cache(maxsize=256)
def _dense_plan(place: Place, words: str, dtype: str, *inputs: Strided) -> _native.Plan | None:
    return _native.Plan.dense(place, routine_of(words), dtype, inputs)


class Library(ABC):
    """Its arrays are in host memory, or pass through it, unless they have a `place`."""

    name: str
    # The module that has numpy's functions for its arrays.
    xp: Any
    error: type[Exception] = np.linalg.LinAlgError

    @abstractmethod
    def adopt(self, array: Array, like: Array) -> Array:
        """An array of its own, or of numpy's, or a list, as one of its own on the device of `like`."""

    def own(self, arrays: Sequence[Array]) -> list[Array]:
        for like in arrays:
            if self.owns(like):
                return [self.adopt(array, like) for array in arrays]
        raise TypeError(f"expected an array of {self.name}, not {type(arrays[0]).__name__}")

    @abstractmethod
    def owns(self, array: Array) -> bool: ...

    def dtype(self, array: Array) -> str:
        """By numpy's name."""
        return name_of(array.dtype)

    def has_floats(self, array: Array) -> bool:
        """A short way to know that an argument needs no conversion. It may say no for one that does not."""
        return False

    def astype(self, array: Array, dtype: str) -> Array:
        return array.astype(dtype)

    def promote(self, given: Sequence[Array]) -> list[Array]:
        """Its own arrays, in the one type that its arithmetic would give them."""
        arrays = self.own(given)
        common = self.xp.result_type(*(array.dtype for array in arrays))
        return [array if array.dtype == common else array.astype(common) for array in arrays]

    def to_host(self, array: Array) -> NDArray[Any]:
        return np.asarray(array)

    def take_along_axis(self, array: Array, indices: Array, axis: int) -> Array:
        return self.xp.take_along_axis(array, indices, axis)

    def argsort(self, array: Array) -> Array:
        """Along the last axis."""
        return self.xp.argsort(array, -1)

    def vecdot(self, a: Array, b: Array) -> Array:
        """Along the last axis, for arrays of one type."""
        return ((self.xp.conj(a) if self.dtype(a).startswith("complex") else a) * b).sum(-1, dtype=a.dtype)

    def vector_norm(self, x: Array, order: float, axes: tuple[int, ...]) -> Array:
        """Of floats, over at least one axis. The largest magnitude of none is 0."""
        if order == 2:
            squares = x.real * x.real + x.imag * x.imag if self.dtype(x).startswith("complex") else x * x
            return self.xp.sqrt(squares.sum(axes))
        sizes = abs(x)
        if order == 0:
            return (sizes != 0).astype(sizes.dtype).sum(axes)
        if order == 1 or (order == math.inf and any(x.shape[axis] == 0 for axis in axes)):
            return sizes.sum(axes)
        if math.isinf(order):
            return sizes.max(axes) if order > 0 else sizes.min(axes)
        return (sizes**order).sum(axes) ** (1 / order)

    def ignoring_float_errors(self) -> AbstractContextManager[object]:
        return nullcontext()

    def in_double(self, array: Array, backend: str) -> Array:
        """In double precision, if one matrix of this type would be computed so."""
        return array

    def needs_gradient(self, array: Array) -> bool:
        return False

    def detach(self, array: Array) -> Array:
        """With no gradient."""
        return array

    def has_values(self, result: Array) -> bool:
        """Whether it can be read at once."""
        return True

    def after(self, matrices: Array, status: Array) -> Array:
        """The same, but not to be computed unless the call that gives this status is."""
        return matrices

    def as_pinv_of(self, a: Array, x: Array, backend: str) -> Array:
        """X, with the gradient of a pseudoinverse of A."""
        return x

    def wrap(self, result: Array, given: Array) -> Array:
        """A result as the caller gets it, for an argument as the caller gave it."""
        return result

    def refuse_gradients(self, function: str, *arrays: Array) -> None:  # noqa: B027
        """Fails if gradients would be lost without a word."""

    def place(self, arrays: Sequence[Array], backend: str) -> Place | None:
        """The device of CUDA or HIP on which to compute, if there is one."""
        return None

    def run(self, words: str, arrays: Sequence[Array], backend: str, raises: int) -> list[Array]:
        """The results of a routine on matrices, such as `eigh upper=true`, with the status last.

        The arrays are of one type of float. Their batches broadcast.
        """
        dtype = self.dtype(arrays[0])
        inputs = [packed(self.to_host(array), dtype) for array in arrays]
        results, has_failed = routine_of(words).on_host(backend, dtype, inputs, raises)
        if has_failed:
            raise self.failure(words, results[-1], raises)
        return [self.adopt(result, arrays[0]) for result in results]

    def failure(self, words: str, status: NDArray[Any], raises: int) -> Exception:
        """The error that names the first member that has failed."""
        failed = (status > 0) | ((status == NOT_FINITE) & (raises == IF_POSITIVE_OR_NOT_FINITE))
        index = tuple(int(at) for at in np.unravel_index(failed.argmax(), failed.shape))
        why, count = routine_of(words).explain(int(status[index])), int(failed.sum())
        where = f"matrix {list(index)}: " if index else ""
        others = f" ({count} of {failed.size} matrices failed)" if count > 1 else ""
        name = words.partition(" ")[0]
        headline = _HEADLINES.get(name, "Singular matrix")
        if status[index] == NOT_FINITE:
            headline = headline if name in _HAVE_ONE_HEADLINE else "Array must not contain infs or NaNs"
        return self.error(f"{headline}: {where}{why}{others}")


# numpy's own messages where it has the function, since programs look for them.
_HEADLINES = {
    "cholesky": "Matrix is not positive definite",
    "eigh": "Eigenvalues did not converge",
    "svd": "SVD did not converge",
    "pinv": "SVD did not converge",
    "lstsq": "SVD did not converge in Linear Least Squares",
    "eig": "Eigenvalues did not converge",
    "eigh_generalized": "B is not positive definite",
    "schur": "Schur form not found",
    "polar": "SVD did not converge",
    "kabsch": "Points cannot be aligned",
    "expm_hermitian": "Exponential not found",
    "sqrtm": "Square root not found",
    "logm": "Logarithm not found",
    "powm": "Power not found",
}

# For these numpy's message is the same if the input is not finite.
_HAVE_ONE_HEADLINE = ("cholesky", "eigh", "svd", "pinv")

# The kernels of these take matrices only up to some size.
_LIMITED_ON_A_GPU = ("eig", "schur", "expm", "qr_pivoted")


def packed(array: NDArray[Any], dtype: str) -> NDArray[Any]:
    """In C order, aligned, and in this machine's byte order."""
    flags = array.flags
    if flags.c_contiguous and flags.aligned and _NAMES.get(array.dtype) == dtype:
        return array
    return np.require(array, dtype, ["C", "A"])


class DeviceLibrary(Library):
    """One whose arrays on CUDA or HIP are read where they are, on its current stream."""

    @abstractmethod
    def device(self, array: Array) -> Place | None: ...

    @abstractmethod
    def stream(self, place: Place) -> int: ...

    @abstractmethod
    def address(self, array: Array) -> int: ...

    @abstractmethod
    def strides(self, array: Array) -> tuple[int, ...] | None:
        """In elements, if they are whole ones."""

    @abstractmethod
    def empty(self, shape: Sequence[int], dtype: str, like: Array) -> Array:
        """A new packed array, from its own allocator."""

    @abstractmethod
    def copy(self, array: Array) -> Array:
        """A new packed one."""

    def place(self, arrays: Sequence[Array], backend: str) -> Place | None:
        place = self.device(arrays[0])
        for array in arrays[1:]:
            if self.device(array) != place:
                raise ValueError(f"the arrays are on different devices: {arrays[0].device} and {array.device}")
        return place if backend in ("auto", "wgsl") else None

    def run(self, words: str, arrays: Sequence[Array], backend: str, raises: int) -> list[Array]:
        place = self.place(arrays, backend)
        if place is None:
            return super().run(words, arrays, backend, raises)
        try:
            plan, addresses = self._plan(place, words, arrays)
            if plan is None:
                arrays = [self.copy(array) for array in arrays]
                plan, addresses = self._plan(place, words, arrays)
                assert plan is not None
        except NotImplementedError:
            if backend != "auto" or words.partition(" ")[0] not in _LIMITED_ON_A_GPU:
                raise
            return super().run(words, arrays, "cpu", raises)
        results, has_failed = self.launch(plan, place, addresses, arrays[0], raises)
        if has_failed:
            raise self.failure(words, self.to_host(results[-1]), raises)
        return results

    def _plan(self, place: Place, words: str, arrays: Sequence[Array]) -> tuple[_native.Plan | None, list[int]]:
        addresses, inputs = [], []
        for array in arrays:
            address, strides = self.address(array), self.strides(array)
            if strides is None:
                return None, []
            addresses.append(address)
            inputs.append((array.shape, strides, address & 15))
        return _dense_plan(place, words, self.dtype(arrays[0]), *inputs), addresses

    def launch(
        self, plan: _native.Plan, place: Place, addresses: list[int], like: Array, raises: int
    ) -> tuple[list[Array], bool]:
        """Queues a plan on inputs at these addresses. Gives its results, and whether a status `raises`."""
        results = [self.empty(shape, dtype, like) for dtype, shape in _allocations(plan)]
        # The allocator gives the workspace to nothing but later work on the same stream.
        workspace = results.pop() if plan.workspace_bytes else None
        addresses = [*addresses, *map(self.address, results)]
        scratch = 0 if workspace is None else self.address(workspace)
        has_failed = plan.run(self.stream(place), addresses, scratch, raises)
        self.finish(plan, place)
        return results, has_failed

    def finish(self, plan: _native.Plan, place: Place) -> None:  # noqa: B027
        """Follows a launch, while its memory is still held."""

    def aligned(self, array: Array) -> Array:
        """Packed, from a multiple of 16 bytes on."""
        strides = self.strides(array)
        is_packed = strides is not None and all(
            size <= 1 or step == own
            for size, step, own in zip(array.shape, strides, packed_strides(array.shape), strict=True)
        )
        return array if is_packed and self.address(array) % 16 == 0 else self.copy(array)


def packed_strides(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(int(np.prod(shape[axis + 1 :])) for axis in range(len(shape)))
