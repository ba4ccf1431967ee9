"""The gradient of each routine, with PyTorch's conventions. Each is made of routines that have one too.

A rule takes the routine's words, its inputs, its results and their gradients, and gives those of the inputs.
"""

from collections.abc import Callable

from torch import Tensor

from . import eigenvalues, factorizations, functions, rotations, systems, terms
from .terms import Run, Tensors


def _none(run: Run, words: str, inputs: Tensors, results: Tensors, given: Tensors) -> list[Tensor]:
    raise NotImplementedError(f"manymat's {words} has no gradient")


GRADIENTS: dict[str, Callable[[Run, str, Tensors, Tensors, Tensors], list[Tensor]]] = {
    "cholesky": factorizations.cholesky,
    "det": systems.det,
    "eig": eigenvalues.eig,
    "eigh": eigenvalues.eigh,
    "eigh_generalized": eigenvalues.eigh_generalized,
    "expm": functions.expm,
    "expm_hermitian": functions.expm_hermitian,
    "inv": systems.inv,
    "kabsch": rotations.kabsch,
    "known_pinv": systems.known_pinv,
    "logm": functions.logm,
    "lstsq": systems.lstsq,
    "matmul": terms.matmul,
    "pinv": systems.pinv,
    "polar": rotations.polar,
    "powm": functions.powm,
    "qr": factorizations.qr,
    "qr_pivoted": factorizations.qr_pivoted,
    "qr_raw": _none,
    "schur": _none,
    "solve": systems.solve,
    "solve_triangular": systems.solve_triangular,
    "solve_tridiagonal": systems.solve_tridiagonal,
    "sqrtm": functions.sqrtm,
    "svd": factorizations.svd,
    "sylvester": rotations.sylvester,
}
