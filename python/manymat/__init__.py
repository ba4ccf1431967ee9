"""Batched linear algebra for any GPU.

`manymat.linalg` stands in for `numpy.linalg`, and `manymat.torch` for `torch.linalg`. This module has the routines
on segments and on sparse matrices.

>>> import manymat.linalg as la
>>> la.eigvalsh([[[2, 1], [1, 2]]] * 3).round(6)
array([[1., 3.],
       [1., 3.],
       [1., 3.]])
"""

import json
import os
from typing import Any

from . import _native, linalg
from ._kabsch_segments import kabsch_segments
from ._segments import Covariance, covariance, segment_reduce
from ._sparse import spmm

__all__ = ["Covariance", "covariance", "devices", "kabsch_segments", "linalg", "segment_reduce", "spmm"]
__version__: str = _native.VERSION

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_native.after_fork)


def devices() -> list[dict[str, Any]]:
    """List the devices that manymat can use.

    Each has the `backend` that names it, the `device` in words and whether it has `f64`, and more as in
    `manymat devices --json`. The command `manymat devices` also says why a back end is absent.

    >>> devices()[-1]["backend"]
    'cpu'
    """
    found: list[dict[str, Any]] = json.loads(_native.devices())["devices"]
    return found
