"""numpy.linalg's functions and some of scipy.linalg's, for many matrices at once, on the GPU or on all cores.

An argument may be an array of numpy, PyTorch, CuPy, JAX or Dask, or a list. The results are of the same library and
on the same device. The last two axes hold the matrices, and any before them the batch.

`backend` says where to compute: "auto" takes the GPU or the CPU, whichever is faster, and leaves an array that is on
a GPU there. The others are "wgsl", which is manymat's own kernels, "cpu", and the vendors' libraries "cuda" and "rocm".

A member that fails raises `LinAlgError`, which names it. `manymat.linalg.status` gives a status instead.
"""

from numpy.linalg import LinAlgError

from . import status
from ._eigenvalues import eig, eigh, eigvals, eigvalsh, schur
from ._factorizations import cholesky, qr, svd, svdvals
from ._functions import expm, fractional_matrix_power, logm, matrix_power, sqrtm
from ._least_squares import lstsq, pinv
from ._norms import cond, matrix_norm, matrix_rank, norm, vector_norm
from ._products import cross, diagonal, matmul, matrix_transpose, multi_dot, outer, tensordot, trace, vecdot
from ._results import (
    EighResult,
    EigResult,
    KabschResult,
    PivotedQRResult,
    PolarResult,
    QRResult,
    SchurResult,
    SlogdetResult,
    SVDResult,
)
from ._rotations import kabsch, polar
from ._systems import det, inv, slogdet, solve, solve_tridiagonal, tensorinv, tensorsolve

__all__ = [
    "EigResult",
    "EighResult",
    "KabschResult",
    "LinAlgError",
    "PivotedQRResult",
    "PolarResult",
    "QRResult",
    "SVDResult",
    "SchurResult",
    "SlogdetResult",
    "cholesky",
    "cond",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "expm",
    "fractional_matrix_power",
    "inv",
    "kabsch",
    "logm",
    "lstsq",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "multi_dot",
    "norm",
    "outer",
    "pinv",
    "polar",
    "qr",
    "schur",
    "slogdet",
    "solve",
    "solve_tridiagonal",
    "sqrtm",
    "status",
    "svd",
    "svdvals",
    "tensordot",
    "tensorinv",
    "tensorsolve",
    "trace",
    "vecdot",
    "vector_norm",
]
