"""A sparse matrix times a dense one."""

from functools import lru_cache

from . import _indices, _native
from ._libraries import library_of
from ._libraries.base import DeviceLibrary, packed
from ._routines.arguments import floats
from ._types import IF_POSITIVE, Array, Backend

_plan = lru_cache(maxsize=64)(_native.Plan.sparse)


def _csr(a: Array) -> tuple[Array, Array, Array]:
    """Its offsets, columns and values. Integers become floats before repeated entries are added."""
    if hasattr(a, "tocsr") and a.ndim == 2:
        a = (a if a.dtype.kind in "fc" else a * 1.0).tocsr()
        return a.indptr, a.indices, a.data
    if hasattr(a, "to_sparse_csr") and a.ndim == 2 and not (a.is_sparse and a.dense_dim()):
        a = a if a.is_floating_point() or a.is_complex() else a.double()
        a = (a.to_sparse_coo() if "sparse_bs" in str(a.layout) else a).to_sparse_csr()
        return a.crow_indices(), a.col_indices(), a.values()
    raise TypeError(f"spmm takes one matrix, sparse along both axes, of scipy, PyTorch or CuPy, not {type(a).__name__}")


def spmm(a: Array, b: Array, *, backend: Backend = "auto") -> Array:
    """Multiply a real sparse matrix `a` (m, n), of scipy, PyTorch or CuPy, by a dense `b` (n) or (n, k).

    Any format is taken, and CSR with no conversion. The same arguments give the same bits each time.

    >>> import scipy.sparse
    >>> spmm(scipy.sparse.csr_array([[1, 0], [2, 3]]), [1, 10])
    array([ 1., 32.])
    """
    offsets, columns, values = _csr(a)
    if hasattr(b, "tocsr") or "sparse" in str(getattr(b, "layout", "")):
        raise TypeError("the second argument of spmm must be dense")
    library = library_of(values, b)
    values, b = floats(library, (values, b))
    library.refuse_gradients("spmm", values, b)
    dtype, (m, n) = library.dtype(b), a.shape
    if dtype.startswith("complex"):
        raise TypeError(f"spmm takes real numbers, not {dtype}")
    if b.ndim not in (1, 2) or b.shape[0] != n:
        raise ValueError(f"A is {m}×{n}, so B needs the shape ({n},) or ({n}, k), not {tuple(b.shape)}")
    lists = {"the offsets": offsets, "the columns": columns}
    place = library.place([b, values], backend)
    if place is None or not isinstance(library, DeviceLibrary):
        csr = [
            *(_indices.on_host(library, name, own) for name, own in lists.items()),
            packed(library.to_host(values), dtype),
        ]
        return library.adopt(_native.multiply_sparse(backend, dtype, (m, n), csr, packed(library.to_host(b), dtype)), b)

    inputs = [
        *(_indices.on_device(library, name, own, b) for name, own in lists.items()),
        library.aligned(values),
        library.aligned(b),
    ]
    if len(inputs[0]) != m + 1 or len(inputs[1]) != len(values):
        raise ValueError("the arrays of the sparse matrix do not fit its shape")
    plan = _plan(place, dtype, m, len(values), tuple(b.shape))
    results, has_failed = library.launch(plan, place, [library.address(own) for own in inputs], b, IF_POSITIVE)
    if has_failed:
        raise ValueError("the sparse matrix has offsets or columns that are out of range")
    return results[0]
