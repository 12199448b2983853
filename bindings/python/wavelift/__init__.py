"""A compiler back end, assembler and simulator for AMD GPUs. Code objects are `bytes`.

Every function releases the GIL while it works, and raises `Error` for a fault in its input.
"""

import itertools
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy

from . import _native
from ._types import Error, Finding, Lds, Statistics

__all__ = ["Error", "Finding", "Lds", "Statistics", "assemble", "check", "compile", "disassemble", "link", "run"]
__version__ = _native.VERSION

_Argument: TypeAlias = numpy.ndarray[Any, Any] | numpy.generic | bytes | Lds | None


def compile(
    source: str | bytes,
    target: str | None = None,
    *,
    features: str = "",
    triple: str | None = None,
    optimise: bool = True,
    fp_contract: Literal["off", "on", "fast"] = "on",
    relocatable: bool = False,
    line_table: bool = False,
    threads: int = 0,
    name: str = "<ir>",
) -> bytes:
    """Compiles LLVM IR for a target such as "gfx942:xnack-", or for the one that the module names."""
    job = (_encoded(source), name, target, features, triple, relocatable, line_table)
    return _after_warnings(*_native.compile(job, optimise, fp_contract, threads))


def assemble(
    source: str | bytes,
    target: str | None = None,
    *,
    features: str = "",
    triple: str | None = None,
    definitions: Mapping[str, int] | None = None,
    include: Sequence[str | os.PathLike[str]] = (),
    relocatable: bool = False,
    line_table: bool = False,
    name: str = "<assembly>",
) -> bytes:
    """Assembles a text. It can use `.include` only if `include` lists a folder."""
    job = (_encoded(source), name, target, features, triple, relocatable, line_table)
    return _after_warnings(*_native.assemble(job, list((definitions or {}).items()), include))


def link(objects: Sequence[bytes]) -> bytes:
    """Links relocatable objects into a loadable one."""
    return _native.link(objects)


def disassemble(code: bytes, *, annotate: bool = False) -> str:
    """Gives a listing that assembles to the same code. `annotate` adds addresses and encodings as comments."""
    return _native.disassemble(code, annotate)


def check(code: bytes) -> list[Finding]:
    """Finds missing waits and wait states without running the code."""
    return [Finding(*fields) for fields in _native.check(code)]


def run(
    code: bytes,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    *arguments: _Argument,
    kernel: str | None = None,
    lds: int = 0,
) -> Statistics:
    """Runs `grid` workgroups of `block` work-items on the simulator, with `lds` bytes of dynamic LDS.

    An array is passed as a pointer, and changes in place if it is writeable and the run succeeds. A numpy scalar or
    `bytes` is passed by value, and `None` is a null pointer.
    """
    arrays = [argument for argument in arguments if isinstance(argument, numpy.ndarray)]
    for first, second in itertools.combinations(arrays, 2):
        if (first.flags.writeable or second.flags.writeable) and numpy.may_share_memory(first, second):
            raise ValueError("two arrays share memory, but the simulator gives each a buffer of its own")
    shape = (_dimensions(grid), _dimensions(block), lds)
    instructions, results = _native.run(code, kernel, shape, [_plain(argument) for argument in arguments])
    for array, result in zip([array for array in arrays if array.flags.writeable], results, strict=True):
        array.reshape(-1, order="A").view(numpy.uint8)[:] = numpy.frombuffer(result, numpy.uint8)
    return Statistics(instructions)


def _encoded(source: str | bytes) -> bytes:
    return source.encode() if isinstance(source, str) else source


def _after_warnings(code: bytes, log: str) -> bytes:
    if log:
        warnings.warn(log.rstrip(), stacklevel=3)
    return code


def _dimensions(size: int | Sequence[int]) -> Sequence[int]:
    return size if isinstance(size, Sequence) else [size]


def _plain(argument: _Argument) -> int | bytes | tuple[bytes, bool] | None:
    match argument:
        case None | bytes():
            return argument
        case Lds(size):
            return size
        case numpy.generic():
            return argument.tobytes()
        case numpy.ndarray() if argument.flags.forc and not argument.dtype.hasobject:
            return argument.tobytes(order="A"), argument.flags.writeable
        case numpy.ndarray():
            raise ValueError("an array must be contiguous, and must not hold Python objects")
    raise TypeError(f"the size of {argument!r} is not known; use a numpy scalar such as numpy.int32({argument!r})")
