"""Arrays on a device of CUDA or HIP. Without one, or without a library, its tests are skipped."""

import importlib
import os
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import torch
from conftest import skip_unless
from references import (
    COMPOSED,
    check_all,
    check_beyond_numpy,
    check_composed,
    check_kabsch_segments,
    close,
    well_conditioned,
)
from torch.testing import assert_close

import manymat
import manymat.linalg as la
import manymat.torch as mt

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@pytest.fixture(autouse=True)
def gpu():
    skip_unless(torch.cuda.is_available(), "torch-gpu")


@pytest.fixture(params=["torch", "cupy", "jax"])
def library(request):
    skip_unless(importlib.util.find_spec(request.param), request.param)
    module = importlib.import_module(request.param)
    if request.param == "torch":
        return SimpleNamespace(put=lambda a: torch.tensor(a).cuda(), host=lambda a: a.numpy(force=True))
    if request.param == "cupy":
        return SimpleNamespace(put=module.asarray, host=module.asnumpy)
    module.config.update("jax_enable_x64", True)
    return SimpleNamespace(put=module.numpy.asarray, host=np.asarray)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_results_stay_on_the_device(random, library, dtype):
    a, tall, b = (random(2, 50, *shape, dtype=dtype) for shape in [(3, 3), (6, 3), (3, 2)])
    a, tall, b = map(library.put, (well_conditioned(a), tall, b))
    check_all(la, a, tall, b, host=library.host)
    for result in (la.inv(a), la.inv(a, backend="cpu"), la.solve(a, np.ones(3))):
        assert (type(result), result.device) == (type(a), a.device)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_the_functions_that_numpy_lacks(random, library, dtype):
    check_beyond_numpy(random, dtype, 3, library.put, library.host)


@pytest.mark.parametrize("name", COMPOSED)
def test_norms_and_products(random, library, name):
    check_composed(name, random, "float64", library.put, library.host)


def test_points_are_aligned_segment_by_segment(random, library):
    check_kabsch_segments(random, library.put, library.host)


def test_packed_reflectors(random, library):
    a = random(50, 4, 3)
    for own, other in zip(la.qr(library.put(a), "raw"), np.linalg.qr(a, "raw"), strict=True):
        close(library.host(own), other)


def test_batches_broadcast_without_a_copy():
    a, b = torch.randn(64, 1, 16, 16, device="cuda"), torch.randn(1, 64, 16, 1, device="cuda")
    la.matmul(a, b)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    product = la.matmul(a, b)
    assert torch.cuda.max_memory_allocated() - before < 2 * product.nbytes
    close(product.numpy(force=True), (a.double() @ b.double()).numpy(force=True))


def test_matrices_too_large_for_the_kernels_go_through_the_host(random, library):
    a = random(257, 257) / 257
    found = la.expm(library.put(a))
    assert found.device == library.put(a).device
    close(library.host(found), scipy.linalg.expm(a))
    with pytest.raises(NotImplementedError):
        la.expm(library.put(a), backend="wgsl")


def test_views(random, library):
    whole = random(6, 5, 9, 9, dtype="float32") + 9 * np.eye(9, dtype="float32")
    views = [np.s_[1:, :, :3, :3], np.s_[:, 1:3, 1:4, 1:4], np.s_[::2, 0, ::3, ::3], np.s_[0, 0], np.s_[:0]]
    if not isinstance(library.put(whole), torch.Tensor):
        views.append(np.s_[::-1, 0, ::-4, ::-4])
    for view in views:
        a = library.put(whole)[view].swapaxes(-1, -2)
        close(library.host(la.inv(a)), np.linalg.inv(whole[view].swapaxes(-1, -2)))
        close(library.host(la.solve(a, np.ones(a.shape[-1], "f4"))), np.linalg.inv(library.host(a)).sum(-1))


def test_a_failed_member(library):
    a = np.tile(np.eye(3), (70_000, 1, 1))
    a[69_999, 1, 1] = 0
    with pytest.raises(np.linalg.LinAlgError, match=r"matrix \[69999\]"):
        la.inv(library.put(a))
    assert np.flatnonzero(library.host(la.status.inv(library.put(a))[-1])).tolist() == [69_999]
    close(library.host(la.inv(library.put(a[:-1]))), a[:-1])


def test_segments_and_sparse_products(random, library):
    rows, indices = random(40, 3), np.arange(30)[::-1].copy()
    values, offsets = library.put(rows), library.put(np.array([0, 3, 40]))
    close(library.host(manymat.segment_reduce(values, offsets)), [rows[:3].sum(0), rows[3:].sum(0)])
    assert library.host(manymat.segment_reduce(values[:, 1], [0, 40], "argmin")).tolist() == [rows[:, 1].argmin()]
    matrices = manymat.covariance(values, length=10, indices=library.put(indices)).matrices
    close(library.host(matrices), [np.cov(part.T) for part in rows[indices].reshape(3, 10, 3)])
    with pytest.raises(ValueError, match="index"):
        manymat.segment_reduce(values, length=2, indices=[0, 2**32])
    with pytest.raises(ValueError, match="offsets"):
        manymat.segment_reduce(values, [0, 41])
    sparse = scipy.sparse.random_array((9, 40), density=0.2, random_state=1)
    close(library.host(manymat.spmm(sparse, values)), sparse @ rows)


def test_it_follows_the_current_stream_without_waiting():
    a = torch.zeros(1000, 3, 3, device="cuda")
    la.status.inv(a)
    identity = torch.eye(3, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        la.status.inv(a.copy_(identity))
        torch.cuda._sleep(2_000_000_000)
        inverses, _ = la.status.inv(a.add_(a))
        assert not stream.query()
        assert_close(inverses, (identity / 2).expand_as(a))


@pytest.mark.parametrize("size", [3, 70])
def test_a_step_with_gradients_replays_in_a_graph(size):
    a = torch.randn(8, size, size, device="cuda", dtype=torch.float64, requires_grad=True)

    def step(la):
        return torch.autograd.grad(la.eigvalsh(a + a.mT).sin().sum(), a)[0]

    with torch.cuda.stream(torch.cuda.Stream()):
        step(mt)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        found = step(mt)
    for _ in range(2):
        a.detach().normal_()
        graph.replay()
        assert_close(found, step(torch.linalg))
