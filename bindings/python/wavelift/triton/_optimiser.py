"""Leaves LLVM's optimiser, and other idle work, out of Triton's `llir` stage, which has no hook for that.

The stage still links the device libraries and sets the kernel's attributes. What the optimiser would do besides is
wavelift's work: it inlines and folds those libraries, and sees for itself which inputs a kernel reads.
"""

import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from triton import knobs
from triton._C.libtriton import amd, llvm, passes

_OPTIMISER = "optimize_module"
# It does nothing to most kernels. But MLIR verifies the module after it, just when that is largest.
_WARP_SPECIALISER = "add_warp_specialize_to_llvm"
# MLIR tidies the module before its last conversions, and with these once more after them.
_TIDYING = ("add_canonicalizer", "add_cse", "add_symbol_dce")

# Each thread has its own, since Triton may compile several kernels at once, and for other GPUs too.
_left_out: ContextVar[tuple[str, ...] | None] = ContextVar("left_out", default=None)


def is_needed() -> bool:
    """The address sanitiser and users' own passes run as a part of the optimiser."""
    return bool(knobs.compilation.enable_asan or os.environ.get("LLVM_PASS_PLUGIN_PATH"))


def idle_steps(ttgir: str) -> tuple[str, ...]:
    if is_needed():
        return ()
    return (_OPTIMISER,) if "warp_specialize" in ttgir else (_OPTIMISER, _WARP_SPECIALISER)


@contextmanager
def leaving_out(steps: tuple[str, ...]) -> Iterator[None]:
    """Of two such choices, the outer one counts."""
    outer = _left_out.get()
    token = _left_out.set(steps if outer is None else outer)
    try:
        yield
    finally:
        _left_out.reset(token)


def _make_optional(module: Any, name: str) -> None:
    step = getattr(module, name)

    @functools.wraps(step)
    def wrapper(*arguments: Any, **keywords: Any) -> None:
        if name not in (_left_out.get() or ()):
            step(*arguments, **keywords)

    setattr(module, name, wrapper)


def _end_tidying_after(module: Any, name: str) -> None:
    step = getattr(module, name)

    @functools.wraps(step)
    def wrapper(*arguments: Any, **keywords: Any) -> None:
        step(*arguments, **keywords)
        if steps := _left_out.get():
            _left_out.set(steps + _TIDYING)

    setattr(module, name, wrapper)


_end_tidying_after(passes.convert, "add_arith_to_llvmir")
for _name in _TIDYING:
    _make_optional(passes.common, _name)
_make_optional(llvm, _OPTIMISER)
_make_optional(amd.passes.ttgpuir, _WARP_SPECIALISER)
