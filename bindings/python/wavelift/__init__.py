"""A compiler back end, assembler and simulator for AMD GPUs. Code objects are `bytes`.

Every function releases the GIL while it works, and raises `Error` for a fault in its input.
"""

import itertools
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Unpack

import numpy

from . import _launch, _native
from ._device import Device, Memory, Module
from ._types import (
    Argument,
    Error,
    Estimate,
    Fault,
    Finding,
    Kernel,
    KernelWarning,
    Lds,
    Loop,
    Occupancy,
    Options,
    Statistics,
    Trap,
    Wave,
)

__all__ = [
    "Argument",
    "Device",
    "Error",
    "Estimate",
    "Fault",
    "Finding",
    "Kernel",
    "KernelWarning",
    "Lds",
    "Loop",
    "Memory",
    "Module",
    "Occupancy",
    "Options",
    "Statistics",
    "Trap",
    "Wave",
    "assemble",
    "check",
    "compile",
    "disassemble",
    "info",
    "link",
    "loops",
    "run",
]
__version__ = _native.VERSION


def compile(
    source: str | bytes,
    target: str | None = None,
    *,
    features: str = "",
    triple: str | None = None,
    optimise: bool = True,
    fp_contract: Literal["off", "on", "fast"] = "on",
    internalise: bool = False,
    relocatable: bool = False,
    line_table: bool = False,
    threads: int = 0,
    name: str = "<ir>",
) -> bytes:
    """Compiles LLVM IR for a target such as "gfx942:xnack-", or for the one that the module names.

    With `internalise` it is a whole program, which exports only its kernels and variables.
    """
    job = (_encoded(source), name, target, features, triple, relocatable, line_table)
    return _after_warnings(*_native.compile(job, optimise, fp_contract, internalise, threads))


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


def info(code: bytes, *, block: int | None = None, lds: int = 0) -> list[Kernel]:
    """Describes each kernel. The occupancy is for `block` work-items, or the most allowed, and `lds` dynamic bytes."""
    return [Kernel._from_native(fields) for fields in _native.info(code, _workgroup_size(block), lds)]


def loops(code: bytes, *, block: int | None = None, lds: int = 0) -> list[Loop]:
    """Gives each loop with its cycles by a timing model, at the occupancy that `info` gives its kernel."""
    return [Loop._from_native(fields) for fields in _native.loops(code, _workgroup_size(block), lds)]


def run(
    code: bytes,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    *arguments: numpy.ndarray[Any, Any] | _launch.Value,
    kernel: str | None = None,
    **options: Unpack[Options],
) -> Statistics:
    """Runs `grid` workgroups of `block` work-items on the simulator, with a device of their own.

    An array is passed as a pointer, and changes in place if it is writeable and the run succeeds. A numpy scalar or
    `bytes` is passed by value, and `None` is a null pointer.
    """
    arrays = [argument for argument in arguments if isinstance(argument, numpy.ndarray)]
    for first, second in itertools.combinations(arrays, 2):
        if (first.flags.writeable or second.flags.writeable) and numpy.may_share_memory(first, second):
            raise ValueError("two arrays share memory, but `run` gives each a buffer of its own; use a `Device`")
    request = _launch.request(grid, block, [_copied(argument) for argument in arguments], options)
    outcome = _native.run(code, kernel, request)
    for array, result in zip([array for array in arrays if array.flags.writeable], outcome[-1], strict=True):
        array.reshape(-1, order="A").view(numpy.uint8)[:] = numpy.frombuffer(result, numpy.uint8)
    return _launch.conclude(outcome)


def _workgroup_size(block: int | None) -> int | None:
    if block is not None and not 1 <= block <= 1024:
        raise ValueError(f"a workgroup has 1 to 1024 work-items, not {block}")
    return block


def _encoded(source: str | bytes) -> bytes:
    return source.encode() if isinstance(source, str) else source


def _after_warnings(code: bytes, log: str) -> bytes:
    if log:
        warnings.warn(log.rstrip(), stacklevel=3)
    return code


def _copied(argument: numpy.ndarray[Any, Any] | _launch.Value) -> _launch.Plain:
    if not isinstance(argument, numpy.ndarray):
        return _launch.plain(argument)
    return _launch.contiguous(argument).tobytes(order="A"), argument.flags.writeable
