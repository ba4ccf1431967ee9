"""Segments and sparse matrices."""

import numpy as np
import pytest
import scipy.sparse
import torch
from references import check_kabsch_segments, close

import manymat

OFFSETS = [0, 3, 4, 40]


@pytest.mark.parametrize("op", ["sum", "prod", "min", "max", "mean"])
def test_reductions(random, backend, op):
    values = random(40, 2)
    expected = [getattr(np, op)(part, 0) for part in np.split(values, OFFSETS[1:-1])]
    close(manymat.segment_reduce(values, OFFSETS, op, backend=backend), expected)


def test_lengths_indices_and_positions(random):
    values, indices = random(40), np.arange(24)[::-1]
    close(manymat.segment_reduce(values, length=8, indices=indices), values[indices].reshape(3, 8).sum(1))
    assert manymat.segment_reduce([1.0, 3.0, 2.0], [0, 0, 3], "argmax").tolist() == [-1, 1]
    assert manymat.segment_reduce(np.int32([1, 2, 3]), [0, 3]).tolist() == [6]
    assert manymat.segment_reduce([1, 2, 3], [0, 2, 3], "mean").tolist() == [1.5, 3]
    with pytest.raises(TypeError, match="not int64"):
        manymat.segment_reduce([1, 2, 3], [0, 3])


def test_points_are_aligned_segment_by_segment(random):
    check_kabsch_segments(random)


def test_covariances(random, backend):
    rows = random(40, 3)
    means, matrices = manymat.covariance(torch.from_numpy(rows), length=10, backend=backend)
    assert isinstance(means, torch.Tensor)
    close(means, rows.reshape(4, 10, 3).mean(1))
    close(matrices, [np.cov(part.T) for part in rows.reshape(4, 10, 3)])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"offsets": [0, 5]}, "offset"),
        ({"offsets": [2, 1]}, "offset"),
        ({"offsets": [-1, 1]}, "offsets must lie"),
        ({"offsets": [0.0, 1.5]}, "integers"),
        ({"length": 0}, "length"),
        ({"length": 2, "indices": [0, 4]}, "ind"),
        ({"length": 2, "op": "median"}, "median"),
    ],
)
def test_bad_segments_are_refused(arguments, words):
    with pytest.raises(ValueError, match=words):
        manymat.segment_reduce(np.ones(4), **arguments)


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("form", ["csr_array", "csc_matrix", "coo_array", "to_sparse", "to_sparse_csr"])
def test_sparse_products(random, backend, form):
    a, b = random(9, 7) * (random(9, 7) > 0.5), random(7, 2)
    sparse = getattr(torch.from_numpy(a), form)() if form.startswith("to") else getattr(scipy.sparse, form)(a)
    close(manymat.spmm(sparse, b, backend=backend), a @ b)
    close(manymat.spmm(sparse, b[:, 0]), a @ b[:, 0])
    with pytest.raises(ValueError, match="B needs the shape"):
        manymat.spmm(sparse, b.T)


def test_a_gradient_is_not_dropped_without_a_word():
    with pytest.raises(NotImplementedError, match="no gradient"):
        manymat.segment_reduce(torch.ones(4, requires_grad=True), length=2)


@pytest.mark.filterwarnings("ignore:Sparse")
def test_repeated_integers_and_blocks():
    values, places = np.int8([100, 100]), np.zeros((2, 2), int)
    for a in (scipy.sparse.coo_array((values, places)), torch.sparse_coo_tensor(places, values)):
        assert manymat.spmm(a, [1.0]).tolist() == [200]
    assert manymat.spmm(torch.eye(4).to_sparse_bsr((2, 2)), torch.ones(4)).tolist() == [1] * 4
