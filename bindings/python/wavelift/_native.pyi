import os
from collections.abc import Sequence
from typing import TypeAlias

# Source, name, target, features, triple, relocatable, line table.
_Job: TypeAlias = tuple[bytes, str, str | None, str, str | None, bool, bool]

VERSION: str

def compile(job: _Job, optimise: bool, fp_contract: str, threads: int) -> tuple[bytes, str]: ...
def assemble(
    job: _Job, definitions: Sequence[tuple[str, int]], folders: Sequence[str | os.PathLike[str]]
) -> tuple[bytes, str]: ...
def link(objects: Sequence[bytes]) -> bytes: ...
def disassemble(code: bytes, annotate: bool) -> str: ...
def check(code: bytes) -> list[tuple[str, bool, str, str, str, int, int | None]]: ...
def run(
    code: bytes,
    kernel: str | None,
    shape: tuple[Sequence[int], Sequence[int], int],
    arguments: Sequence[int | bytes | tuple[bytes, bool] | None],
) -> tuple[int, list[bytes]]: ...
