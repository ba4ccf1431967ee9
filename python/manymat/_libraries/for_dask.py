"""Dask's arrays. A routine becomes a task for each block of the batch, which runs on whatever its worker has."""

import importlib
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from .._types import Array
from . import library_of
from .base import Library, routine_of

da: Any = importlib.import_module("dask.array")


def _run_block(
    words: str, backend: str, raises: int, members: list[tuple[int, int]], *blocks: Array
) -> tuple[Array, ...]:
    """`members` has the shape of each input's matrices, to which those that stand in for empty ones are cut."""
    library = library_of(*blocks)
    arrays = [block[..., :m, :n] for block, (m, n) in zip(library.own(blocks), members, strict=True)]
    try:
        return tuple(library.run(words, arrays, backend, raises))
    except np.linalg.LinAlgError as error:
        error.add_note("The matrix is counted within its block. manymat.linalg.status gives every status.")
        raise


class Dask(Library):
    name = "Dask"
    xp = da

    def has_values(self, result: Array) -> bool:
        return False

    def after(self, matrices: Array, status: Array) -> Array:
        return da.where(status[..., None, None] == -1, np.nan, matrices).astype(matrices.dtype)

    def owns(self, array: Array) -> bool:
        return isinstance(array, da.Array)

    def adopt(self, array: Array, like: Array) -> Array:
        return array if self.owns(array) else da.asarray(array, like=like._meta)

    def to_host(self, array: Array) -> Any:
        raise TypeError("only the routines on matrices take Dask's arrays")

    def take_along_axis(self, array: Array, indices: Array, axis: int) -> Array:
        whole = [each.rechunk({-1: -1, axis: -1}) for each in (array, indices)]
        return da.map_blocks(np.take_along_axis, *whole, axis, dtype=array.dtype, chunks=whole[0].chunks)

    def argsort(self, array: Array) -> Array:
        return array.rechunk({-1: -1}).map_blocks(np.argsort, -1, dtype=np.intp)

    def run(self, words: str, arrays: Sequence[Array], backend: str, raises: int) -> list[Array]:
        if any(np.isnan(array.shape).any() for array in arrays):
            raise ValueError("the sizes of the chunks are unknown: call compute_chunk_sizes() on the array")
        specs = routine_of(words).specs(self.dtype(arrays[0]), [array.shape for array in arrays])
        batch = len(specs[-1][1])
        run_block = partial(_run_block, words, backend, raises, [array.shape[-2:] for array in arrays])
        # Dask cannot cut empty arrays. If no values matter there are no tasks, and else 1×1 matrices stand in.
        if all(array.size == 0 for array in arrays) or 0 in specs[-1][1]:
            blanks = [np.broadcast_to(np.zeros((), array.dtype), array.shape) for array in arrays]
            return [self.adopt(result, arrays[0]) for result in run_block(*blanks)]
        arrays = [array if array.size else da.zeros((*array.shape[:-2], 1, 1), dtype=array.dtype) for array in arrays]
        # A member lies in one block, and each of its axes has a name of its own.
        arrays = [array.rechunk({-2: -1, -1: -1}) for array in arrays]
        given = [f"(rows{at},columns{at})" for at in range(len(arrays))]
        made = [
            {f"axis{at}_{axis}": size for axis, size in enumerate(shape[batch:])} for at, (_, shape) in enumerate(specs)
        ]
        metas = tuple(np.empty_like(arrays[0]._meta, dtype, shape=(0,) * len(shape)) for dtype, shape in specs)
        return list(
            da.apply_gufunc(
                run_block,
                ",".join(given) + "->" + ",".join(f"({','.join(axes)})" for axes in made),
                *arrays,
                output_sizes={name: size for axes in made for name, size in axes.items()},
                meta=metas,
                allow_rechunk=True,
            )
        )


DASK = Dask()
