"""Gives `torch.cuda` the answers of a machine with one AMD GPU, on which every launch has ended when it returns."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace
from typing import Any, Self
from unittest import mock

import torch
from triton.runtime import driver

from ._tensors import resolve

# What programs find in `torch.version.hip`, by which they tell AMD's GPUs from others.
_HIP_VERSION = "7.0.0"


@contextmanager
def imitated() -> Iterator[None]:
    names = ["is_autocast_enabled", "set_autocast_enabled", "get_autocast_dtype", "set_autocast_dtype"]
    autocast: dict[str, Any] = {name: _for_cpu(getattr(torch, name)) for name in names}
    restore = torch.serialization.default_restore_location
    with (
        mock.patch.multiple(torch.cuda, **_members()),
        mock.patch.multiple(torch.version, hip=_HIP_VERSION, cuda=None),
        mock.patch.multiple(torch, Generator=_Generator, **autocast),
        mock.patch.multiple(torch.accelerator, synchronize=_giving(None)),
        mock.patch.object(torch.serialization, "default_restore_location", lambda data, to: restore(data, _cpu(to))),
    ):
        yield


def _members() -> dict[str, Any]:
    idle = ["init", "_lazy_init", "synchronize", "empty_cache", "set_stream", "reset_peak_memory_stats"]
    unmeasured = ["memory_allocated", "max_memory_allocated", "memory_reserved", "max_memory_reserved"]
    generator = torch.default_generator
    return {
        **{name: _giving(None) for name in idle},
        **{name: _giving(0) for name in unmeasured},
        **{name: _giving(True) for name in ["is_available", "is_initialized", "is_bf16_supported"]},
        **{name: _giving(_Stream()) for name in ["current_stream", "default_stream"]},
        # The GPU's random numbers come from the CPU's generator.
        **{name: lambda seed: generator.manual_seed(int(seed)) for name in ["manual_seed", "manual_seed_all"]},
        "get_rng_state": lambda device=None: torch.get_rng_state(),
        "set_rng_state": lambda new_state, device=None: generator.set_state(new_state),
        "is_current_stream_capturing": _giving(False),
        "device_count": _giving(1),
        "current_device": _giving(0),
        "set_device": _check,
        "device": _Device,
        "get_device_name": lambda device=None: _properties(device).name,
        "get_device_capability": lambda device=None: driver.active.get_device_capability(),
        "get_device_properties": _properties,
        "mem_get_info": lambda device=None: (_memory("SC_AVPHYS_PAGES"), _memory("SC_PHYS_PAGES")),
        "stream": lambda stream: nullcontext(),
        "Stream": _Stream,
        "Event": _Event,
    }


def _giving(answer: Any) -> Callable[..., Any]:
    return lambda *arguments, **keywords: answer


def _check(device: Any) -> None:
    # A negative number asks for no change.
    if device is not None and not (isinstance(device, int) and device < 0):
        resolve(device)


def _cpu(device: Any) -> Any:
    return "cpu" if resolve(device).type == "cuda" else device


def _for_cpu(function: Callable[..., Any]) -> Callable[..., Any]:
    """The functions of autocast take the type of a device first, which is "cuda" if it is left out."""

    def redirected(*arguments: Any, device_type: str = "cuda") -> Any:
        if arguments and isinstance(arguments[0], str):
            device_type, arguments = arguments[0], arguments[1:]
        return function(_cpu(device_type), *arguments)

    return redirected


def _memory(pages: str) -> int:
    return os.sysconf(pages) * os.sysconf("SC_PAGE_SIZE")


def _properties(device: Any = None) -> SimpleNamespace:
    _check(device)
    known, (major, minor) = driver.active.get_device_properties(), driver.active.get_device_capability()
    return SimpleNamespace(
        name=f"AMD {known['arch']} (wavelift)",
        gcnArchName=known["arch"],
        major=major,
        minor=minor,
        total_memory=_memory("SC_PHYS_PAGES"),
        multi_processor_count=known["multiprocessor_count"],
        max_threads_per_multi_processor=known["max_threads_per_sm"],
        regs_per_multiprocessor=known["max_num_regs"],
        shared_memory_per_block=known["max_shared_mem"],
        shared_memory_per_multiprocessor=known["max_shared_mem"],
        warp_size=known["warpSize"],
    )


class _Device(nullcontext[None]):
    idx = 0

    def __init__(self, device: Any) -> None:
        _check(device)
        super().__init__()


class _Event:
    """Measures the simulator's own time, which says nothing about a GPU's."""

    def __init__(self, *_arguments: Any, **_keywords: Any) -> None:
        self.time: float | None = None

    def record(self, stream: Any = None) -> None:
        self.time = time.perf_counter()

    def elapsed_time(self, end_event: Self) -> float:
        if self.time is None or end_event.time is None:
            raise RuntimeError("both events must be recorded first")
        return (end_event.time - self.time) * 1000

    query = _giving(True)
    synchronize = wait = _giving(None)


class _Stream:
    cuda_stream = 0
    device = torch.device("cuda", 0)

    def __init__(self, *_arguments: Any, **_keywords: Any) -> None:
        pass

    def record_event(self, event: _Event | None = None) -> _Event:
        event = event or _Event()
        event.record()
        return event

    def __enter__(self) -> Self:
        return self

    query = _giving(True)
    synchronize = wait_event = wait_stream = __exit__ = _giving(None)


class _AnyGenerator(type(torch.Generator)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, torch._C.Generator)


class _Generator(torch.Generator, metaclass=_AnyGenerator):  # type: ignore[misc]
    def __new__(cls, device: Any = "cpu") -> Any:
        return torch._C.Generator(_cpu(device))
