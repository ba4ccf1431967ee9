"""The results of each operator without values, for sizes that may be symbols. A test holds them to the registry."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor


def fake_results(words: str, arrays: Sequence[Tensor]) -> list[Tensor]:
    a, b = arrays[0], arrays[-1]
    batch = torch.broadcast_shapes(*(array.shape[:-2] for array in arrays))
    (m, n), own, real, index = a.shape[-2:], a.dtype, a.dtype.to_real(), torch.int32
    k, has_vectors = torch.sym_min(m, n), "values_only=true" not in words
    members: list[tuple[torch.dtype, tuple[Any, ...]]]
    match words.split(" ")[0]:
        case "qr" | "qr_pivoted":
            inner = m if "mode=complete" in words else k
            members = [(own, (m, inner))] * ("mode=r" not in words.split(" ")) + [(own, (inner, n))]
            members += [(index, (n,))] * words.startswith("qr_pivoted")
        case "qr_raw":
            members = [(own, (m, n)), (own, (k,))]
        case "eig":
            members = [(own.to_complex(), (n,))] + [(own.to_complex(), (n, n))] * has_vectors
        case "schur" | "polar":
            members = [(own, (m, n)), (own, (n, n))]
        case "kabsch":
            members = [(own, (n, n)), (own, (n,))]
        case "solve_tridiagonal":
            members = [(own, tuple(b.shape[-2:]))]
        case "eigh" | "eigh_generalized":
            members = [(real, (n,))] + [(own, (n, n))] * has_vectors
        case "svd":
            members = [(own, (m, k)), (real, (k,)), (own, (k, n))] if has_vectors else [(real, (k,))]
        case "cholesky" | "inv" | "expm" | "expm_hermitian" | "sqrtm" | "logm" | "powm":
            members = [(own, (n, n))]
        case "det":
            members = [(own, ()), (own, ()), (real, ())]
        case "pinv":
            members = [(own, (n, m)), (index, ())]
        case "known_pinv":
            members = [(own, (n, m))]
        case "lstsq":
            members = [(own, (n, b.shape[-1])), (index, ())]
        case "matmul":
            members = [(own, (n if "transpose_a" in words else m, b.shape[-2 if "transpose_b" in words else -1]))]
        case _:
            members = [(own, (n, b.shape[-1]))]
    return [a.new_empty((*batch, *shape), dtype=dtype) for dtype, shape in [*members, (index, ())]]
