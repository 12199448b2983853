"""Triton 3.7 and later: `enable` compiles its kernels through wavelift, and `simulate` runs them with no GPU."""

import re
from typing import TYPE_CHECKING, Literal, Unpack

from triton import __version__ as triton_version
from triton import knobs

from .._types import Options
from ._stages import Hook

if TYPE_CHECKING:
    from ._simulation import Simulation

__all__ = ["disable", "enable", "simulate"]


def enable(*, strict: bool = False, llvm_optimiser: bool = False) -> None:
    """Replaces LLVM's optimiser and the last two stages of Triton's AMD back end. An earlier hook still runs.

    With `llvm_optimiser` that optimiser stays. A kernel that wavelift refuses goes through it and Triton's own back
    end, with a warning. With `strict` it raises the error.
    """
    if _is_too_old():
        raise RuntimeError(f"Triton {triton_version} would mix wavelift's kernels with others in its cache; use 3.7")
    disable()
    knobs.runtime.add_stages_inspection_hook = Hook(knobs.runtime.add_stages_inspection_hook, strict, llvm_optimiser)


def disable() -> None:
    """Undoes `enable`."""
    hook = knobs.runtime.add_stages_inspection_hook
    if isinstance(hook, Hook):
        knobs.runtime.add_stages_inspection_hook = hook.earlier


def simulate(
    processor: str, *, backend: Literal["wavelift", "llvm"] = "wavelift", **options: Unpack[Options]
) -> "Simulation":
    """Makes the simulator the GPU of Triton and PyTorch, whose "cuda" tensors then lie in host memory.

    `backend` says whose code runs: wavelift's, or that of Triton's own LLVM. The options go to every launch.
    It lasts until the result is closed, as at the end of a `with` block, or else for the rest of the process.
    """
    if _is_too_old():
        raise RuntimeError(f"Triton {triton_version} launches its kernels in another way; use 3.7 or later")
    # Only this needs PyTorch.
    from ._simulation import Simulation

    return Simulation(processor, backend, options)


def _is_too_old() -> bool:
    return [int(number) for number in re.findall(r"\d+", triton_version)[:2]] < [3, 7]
