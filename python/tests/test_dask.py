"""Dask's arrays, in this process and on a cluster of two."""

import os

import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from references import check_all, check_beyond_numpy, close, well_conditioned

import manymat.linalg as la


def test_results_however_the_arrays_are_cut(random):
    arrays = well_conditioned(random(4, 3, 2, 2)), random(4, 3, 3, 2), random(3, 2, 2)
    check_all(
        la, *(da.from_array(own, chunks=chunks) for own, chunks in zip(arrays, [2, (3, 1, 2, 1), 1], strict=True))
    )


def test_the_functions_that_numpy_lacks(random):
    check_beyond_numpy(random, "float64", 3, put=lambda a: da.from_array(a, chunks=(3, *a.shape[1:])))


def test_batches_broadcast_across_blocks(random):
    a, b = well_conditioned(random(2, 3, 4, 4)), random(2, 1, 4, 5)
    close(la.solve(da.from_array(a, chunks=(1, 2, 4, 4)), da.from_array(b)).compute(), np.linalg.solve(a, b))


def test_nothing_runs_until_it_is_asked_for():
    inverses = la.inv(da.zeros((4, 2, 2), chunks=2))
    assert (inverses.shape, inverses.dtype, inverses.numblocks) == ((4, 2, 2), np.float64, (2, 1, 1))
    with pytest.raises(np.linalg.LinAlgError, match="Singular"):
        inverses.compute()
    assert la.status.inv(da.zeros((4, 2, 2), chunks=2))[-1].compute().tolist() == [1] * 4


def test_a_batch_larger_than_the_workers_while_one_dies(tmp_path):
    marker, members, blocks, limit = tmp_path / "died", 1 << 17, 64, 400 << 20

    def make(block_id):
        if block_id[0] == blocks // 2 and not marker.exists():
            marker.touch()
            os._exit(1)
        return np.tile((block_id[0] + 1) * np.triu(np.ones((4, 4))), (members, 1, 1))

    a = da.map_blocks(make, chunks=((members,) * blocks, 4, 4), meta=np.empty((0, 0, 0)))
    assert a.nbytes > 2 * limit
    options = {"threads_per_worker": 1, "dashboard_address": None, "local_directory": tmp_path}
    with LocalCluster(n_workers=2, memory_limit=limit, **options) as cluster, Client(cluster):
        found = la.inv(a).reshape(blocks, members, 4, 4).mean(1).compute()
    assert marker.exists()
    close(found, np.linalg.inv(np.triu(np.ones((4, 4)))) / np.arange(1, blocks + 1)[:, None, None], scale=1000)


def test_chunks_of_unknown_size_are_refused():
    a = da.ones((4, 2, 2), chunks=2)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        la.inv(a[a[:, 0, 0] > 0])


def test_a_solution_alone_raises_for_its_matrix():
    with pytest.raises(np.linalg.LinAlgError, match="did not converge"):
        la.lstsq(da.full((2, 3, 2), np.nan), np.ones(3))[0].compute()


def test_empty_shapes():
    none = da.ones((4, 0), chunks=2)
    assert la.solve_tridiagonal(none, da.full((4, 1), 2, chunks=2), none, [1]).compute().tolist() == [[0.5]] * 4
    assert la.solve(da.ones((4, 1, 1), chunks=2), np.ones((1, 0))).compute().shape == (4, 1, 0)
    assert la.det(da.ones((4, 0, 0), chunks=2)).compute().tolist() == [1] * 4
    assert la.solve(da.eye(3)[None], np.ones((0, 3, 2))).compute().shape == (0, 3, 2)
