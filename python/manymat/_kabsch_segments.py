"""Kabsch's alignment of sets of points that are segments of any length."""

from functools import lru_cache

from . import _indices, _native
from ._libraries import library_of
from ._libraries.base import DeviceLibrary, Place, packed, routine_of
from ._routines.arguments import floats
from ._types import IF_POSITIVE_OR_NOT_FINITE, NOT_FINITE, Array, Backend
from .linalg._results import KabschResult

_plan = lru_cache(maxsize=64)(_native.Plan.kabsch)


def kabsch_segments(
    source: Array,
    target: Array,
    offsets: Array,
    weights: Array = None,
    indices: Array = None,
    *,
    backend: Backend = "auto",
) -> KabschResult:
    """As `manymat.linalg.kabsch`, for each segment of the points `source` and `target` (N, d), with `weights` (N).

    Segments are as in `segment_reduce`. It gives rotations (segments, d, d) and translations (segments, d).

    >>> source = [[0, 0], [1, 0], [0, 0], [1, 0], [0, 1]]
    >>> target = [[1, 2], [2, 2], [5, 5], [5, 6], [4, 5]]
    >>> kabsch_segments(source, target, [0, 2, 5]).translation.round(6)
    array([[1., 2.],
           [5., 5.]])
    """
    library = library_of(source, target, offsets, weights, indices)
    given = [own for own in (source, target, weights) if own is not None]
    # The offsets or the indices may be all that says where the arrays belong.
    rows = library.own([*given, *(own for own in (offsets, indices) if own is not None)])[: len(given)]
    rows = floats(library, rows)
    library.refuse_gradients("kabsch_segments", *rows)
    dtype, shapes = library.dtype(rows[0]), [tuple(own.shape) for own in rows]
    if shapes[0][1:] not in ((2,), (3,)) or shapes != [shapes[0], shapes[0], shapes[0][:1]][: len(rows)]:
        raise ValueError(f"the points need one shape (N, 2) or (N, 3), and the weights (N), not {shapes}")
    place = library.place(rows, backend)
    if place is not None and isinstance(library, DeviceLibrary):
        return KabschResult(*_on_device(library, place, rows, offsets, indices)[:2])
    offsets = _indices.on_host(library, "offsets", offsets)
    indices = None if indices is None else _indices.on_host(library, "indices", indices)
    inputs = [packed(library.to_host(own), dtype) for own in rows]
    *results, status = _native.reduce_segments(
        routine_of("kabsch_segments"), backend, dtype, inputs, offsets, 0, indices
    )
    if ((status > 0) | (status == NOT_FINITE)).any():
        raise library.failure("kabsch", status, IF_POSITIVE_OR_NOT_FINITE)
    return KabschResult(*(library.adopt(result, rows[0]) for result in results))


def _on_device(library: DeviceLibrary, place: Place, rows: list[Array], offsets: Array, indices: Array) -> list[Array]:
    source = rows[0]
    offsets = _indices.on_device(library, "offsets", offsets, source)
    indices = None if indices is None else _indices.on_device(library, "indices", indices, source)
    if len(offsets) == 0:
        raise ValueError("there must be at least one offset")
    count = None if indices is None else len(indices)
    # The kernel clamps what is out of range, and does not report it.
    if library.has_values(offsets):
        bounds = library.astype(offsets, "int32")
        if (
            (bounds[0] < 0)
            | (bounds[1:] < bounds[:-1]).any()
            | (bounds[-1] > (len(source) if count is None else count))
        ):
            raise ValueError("the offsets fall, or pass the end")
        if indices is not None:
            named = library.astype(indices, "int32")
            if ((named < 0) | (named >= len(source))).any():
                raise ValueError("an index is out of range")
    plan = _plan(place, library.dtype(source), tuple(source.shape), len(rows) > 2, len(offsets) - 1, count)
    inputs = [*map(library.aligned, rows), offsets, *([] if indices is None else [indices])]
    addresses = [library.address(own) for own in inputs]
    results, has_failed = library.launch(plan, place, addresses, source, IF_POSITIVE_OR_NOT_FINITE)
    if has_failed:
        raise library.failure("kabsch", library.to_host(results[-1]), IF_POSITIVE_OR_NOT_FINITE)
    return results
