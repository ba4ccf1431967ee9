"""Reductions and covariances of the segments of an array."""

import operator
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from . import _indices, _native
from ._libraries import library_of
from ._libraries.base import DeviceLibrary, packed, routine_of
from ._types import IF_POSITIVE, Array, Backend

Operation = Literal["sum", "prod", "min", "max", "mean", "argmin", "argmax"]


class Covariance(NamedTuple):
    means: Array
    matrices: Array


@lru_cache(maxsize=64)
def _plan(place: Any, words: str, *sizes: Any) -> _native.Plan:
    return _native.Plan.segments(place, routine_of(words), *sizes)


def _run(words: str, values: Array, offsets: Array, length: int | None, indices: Array, backend: str) -> list[Array]:
    if (offsets is None) == (length is None):
        raise TypeError("give either the offsets of the segments or their length")
    length = 0 if length is None else operator.index(length)
    if offsets is None and length < 1:
        raise ValueError(f"segments cannot have the length {length}")
    library = library_of(values, offsets, indices)
    values = library.own([array for array in (values, offsets, indices) if array is not None])[0]
    library.refuse_gradients("a routine on segments", values)
    if values.ndim == 0:
        raise ValueError("the values must have at least one dimension")
    dtype = library.dtype(values)
    if dtype.startswith(("int", "uint", "bool")) and (words.startswith("covariance") or words.endswith("mean")):
        values = library.astype(values, "float64")
        dtype = library.dtype(values)
    if dtype not in ("float32", "float64", "int32", "uint32"):
        raise TypeError(f"segments hold float32, float64, int32 or uint32, not {dtype}: convert them")
    lists = {"offsets": offsets, "indices": indices}
    place = library.place([values], backend)
    if place is None or not isinstance(library, DeviceLibrary):
        offsets, indices = (
            None if own is None else _indices.on_host(library, name, own) for name, own in lists.items()
        )
        rows = packed(library.to_host(values), dtype)
        results = _native.reduce_segments(routine_of(words), backend, dtype, [rows], offsets, length, indices)
        return [library.adopt(result, values) for result in results]

    offsets, indices = (
        None if own is None else _indices.on_device(library, name, own, values) for name, own in lists.items()
    )
    if offsets is not None and len(offsets) == 0:
        raise ValueError("there must be at least one offset")
    counts = [None if own is None else len(own) for own in (offsets, indices)]
    plan = _plan(place, words, dtype, tuple(values.shape), counts[0], length, counts[1])
    inputs = [library.aligned(values), offsets, indices]
    addresses = [0 if own is None else library.address(own) for own in inputs]
    results, has_failed = library.launch(plan, place, addresses, values, IF_POSITIVE)
    if has_failed:
        raise ValueError("an index is out of range" if int(results[-1]) & 2 else "the offsets fall, or pass the end")
    return results[:-1]


def segment_reduce(
    values: Array,
    offsets: Array = None,
    op: Operation = "sum",
    *,
    length: int | None = None,
    indices: Array = None,
    backend: Backend = "auto",
) -> Array:
    """Reduce each segment of `values` (N) or (N, k) to one value or row.

    Segment i has the rows from `offsets[i]` up to `offsets[i + 1]`, or every segment has this `length`. With `indices`
    it is those that are cut into segments, and each stands for the row that it names.

    An empty segment gives the identity, or NaN for a mean. "argmin" and "argmax" give rows of the whole array, and −1
    for none. Values are float32, float64, int32 or uint32, and sums of integers wrap.

    >>> segment_reduce([1.0, 2.0, 3.0, 4.0], [0, 3, 3, 4])
    array([6., 0., 4.])
    >>> segment_reduce([1.0, 5.0, 3.0], op="max", length=2, indices=[0, 1, 0, 2])
    array([5., 3.])
    """
    return _run(f"reduce op={op}", values, offsets, length, indices, backend)[0]


def covariance(
    rows: Array,
    offsets: Array = None,
    *,
    length: int | None = None,
    indices: Array = None,
    ddof: int = 1,
    backend: Backend = "auto",
) -> Covariance:
    """Find the means (segments, k) and the covariances (segments, k, k) of the segments of `rows` (N, k).

    Segments are as in `segment_reduce`. A covariance is divided by its segment's length less `ddof`.

    >>> covariance([[0, 0], [2, 4]], [0, 2]).matrices
    array([[[2., 4.],
            [4., 8.]]])
    """
    return Covariance(*_run(f"covariance ddof={ddof}", rows, offsets, length, indices, backend))
