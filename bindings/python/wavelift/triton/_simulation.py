"""Puts the simulator in the place of Triton's AMD driver, and takes it out again."""

import gc
from contextlib import ExitStack
from typing import Any, Self
from unittest import mock

import torch
from triton.backends import Backend, backends
from triton.backends.amd.compiler import HIPBackend
from triton.compiler.compiler import CompiledKernel, max_shared_mem
from triton.runtime import Autotuner, JITFunction, driver

from .. import _launch
from .._device import Module
from .._types import Error, Options, Statistics
from . import _cuda, _optimiser, _stages, _tensors
from ._driver import Driver


class Simulation:
    """What `simulate` has begun. One may lie within another."""

    def __init__(self, processor: str, backend: str, options: Options) -> None:
        if backend not in _COMPILERS:
            raise ValueError(f"backend is 'wavelift' or 'llvm', not {backend!r}")
        _launch.check_options(options)
        if decided := options.keys() & {"lds", "cooperative", "cluster"}:
            raise TypeError(f"each kernel has its own {' and '.join(sorted(decided))}")
        self._driver = Driver(processor, options)
        with ExitStack() as undo:
            undo.enter_context(mock.patch.dict(backends, amd=Backend(_COMPILERS[backend], Driver)))
            undo.enter_context(mock.patch.multiple(driver, _active=self._driver, _default=self._driver))
            if not _open:
                undo.enter_context(_tensors.on_the_host())
                undo.enter_context(_cuda.imitated())
            _forget_kernels()
            undo.callback(_forget_kernels)
            self._undo = undo.pop_all()
        _open.append(self)

    @property
    def launches(self) -> int:
        """How many kernels have run to their end."""
        return self._driver.launches

    @property
    def instructions(self) -> int:
        """The wave instructions of all those."""
        return self._driver.instructions

    @property
    def statistics(self) -> Statistics | None:
        """What the latest of them did."""
        return self._driver.statistics

    def close(self) -> None:
        """Gives Triton and PyTorch back what they had before. Simulations that began later end too."""
        while self in _open:
            _open.pop()._undo.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _LlvmCompiler(HIPBackend):  # type: ignore[misc]
    """A class and not a hook, since test suites reset Triton's knobs."""

    def hash(self) -> str:
        # The autotuner files its choices under this too, and those must never be taken for a GPU's.
        return f"{super().hash()} simulated"

    @staticmethod
    def get_tensor_specialization(argument: Any, **keywords: Any) -> Any:
        # Triton looks at the address only for its alignment, so that does not count as taking it.
        with torch._C.DisableTorchFunction():
            return HIPBackend.get_tensor_specialization(argument, **keywords)


class _WaveliftCompiler(_LlvmCompiler):
    def __init__(self, target: Any) -> None:
        super().__init__(target)
        self.stages = _stages.Stages()

    def hash(self) -> str:
        return f"{super().hash()} {_stages.cache_key()}"

    def make_llir(self, source: Any, metadata: dict[str, Any], options: Any) -> Any:
        with _optimiser.leaving_out(_optimiser.idle_steps(str(source))):
            return super().make_llir(source, metadata, options)

    def make_amdgcn(self, ir: str, metadata: dict[str, Any], options: Any) -> str:
        try:
            return self.stages.listing(ir, metadata, options)
        except Error as error:
            error.add_note('To run the code of Triton\'s own back end, pass backend="llvm" or --wavelift-backend=llvm.')
            raise

    def make_hsaco(self, listing: str, _metadata: dict[str, Any], options: Any) -> bytes:
        return self.stages.code(listing, options)


_COMPILERS = {"wavelift": _WaveliftCompiler, "llvm": _LlvmCompiler}
_open: list[Simulation] = []


def _forget_kernels() -> None:
    """Empties the caches that Triton keeps in memory. They go by a device's number, and it has no list of them."""
    max_shared_mem.cache_clear()
    for thing in gc.get_objects():
        # `isinstance` would wake lazy proxies.
        kind = type(thing)
        if issubclass(kind, JITFunction):
            vars(thing).get("device_caches", {}).clear()
        elif issubclass(kind, Autotuner):
            vars(thing).get("cache", {}).clear()
        elif issubclass(kind, CompiledKernel) and isinstance(vars(thing).get("module"), Module):
            thing.module = thing.function = thing._run = None
