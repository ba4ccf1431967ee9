from collections.abc import Sequence
from typing import Any, TypeAlias, final

from numpy.typing import NDArray

_Array: TypeAlias = NDArray[Any]
_Place: TypeAlias = tuple[str, int]
_Spec: TypeAlias = tuple[str, list[int]]

VERSION: str

@final
class Routine:
    def __new__(cls, words: str) -> Routine: ...
    def specs(self, dtype: str, shapes: Sequence[Sequence[int]]) -> list[_Spec]: ...
    def explain(self, status: int) -> str: ...
    def on_host(self, backend: str, dtype: str, inputs: Sequence[_Array], raises: int) -> tuple[list[_Array], bool]: ...

@final
class Plan:
    @property
    def results(self) -> list[_Spec]: ...
    @property
    def workspace_bytes(self) -> int: ...
    @staticmethod
    def dense(
        place: _Place, routine: Routine, dtype: str, inputs: Sequence[tuple[Sequence[int], Sequence[int], int]]
    ) -> Plan | None: ...
    @staticmethod
    def segments(
        place: _Place,
        routine: Routine,
        dtype: str,
        shape: Sequence[int],
        offsets: int | None,
        length: int,
        indices: int | None,
    ) -> Plan: ...
    @staticmethod
    def kabsch(
        place: _Place, dtype: str, shape: Sequence[int], weighted: bool, segments: int, indices: int | None
    ) -> Plan: ...
    @staticmethod
    def sparse(place: _Place, dtype: str, rows: int, entries: int, b: Sequence[int]) -> Plan: ...
    def run(self, stream: int, addresses: Sequence[int], workspace: int, raises: int) -> bool: ...
    def wait(self, stream: int) -> None: ...

def reduce_segments(
    routine: Routine,
    backend: str,
    dtype: str,
    values: Sequence[_Array],
    offsets: _Array | None,
    length: int,
    indices: _Array | None,
) -> list[_Array]: ...
def multiply_sparse(backend: str, dtype: str, shape: Sequence[int], csr: Sequence[_Array], b: _Array) -> _Array: ...
def describe_capsule(capsule: object) -> tuple[int, list[int] | None]: ...
def devices() -> str: ...
def command(arguments: Sequence[str]) -> int: ...
def after_fork() -> None: ...
