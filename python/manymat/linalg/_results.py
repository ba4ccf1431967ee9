"""The named results of numpy.linalg, and of the functions that it lacks."""

from typing import NamedTuple

from .._types import Array


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class KabschResult(NamedTuple):
    rotation: Array
    translation: Array


class PivotedQRResult(NamedTuple):
    Q: Array
    R: Array
    P: Array


class PolarResult(NamedTuple):
    U: Array
    P: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SchurResult(NamedTuple):
    T: Array
    Z: Array


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array
