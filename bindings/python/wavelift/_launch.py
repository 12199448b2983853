"""What all launches share: the forms in which the native module takes them, and in which it answers."""

import inspect
import operator
import warnings
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy

from ._types import Estimate, KernelWarning, Lds, Options, Statistics, Wave

Size: TypeAlias = int | Sequence[int]
Value: TypeAlias = numpy.generic | bytes | Lds | None
# An address or a value with its name, a buffer with whether it is wanted back, a size of LDS, or a null pointer.
Plain: TypeAlias = tuple[int | bytes, str] | tuple[bytes, bool] | int | None
Request: TypeAlias = tuple[Sequence[int], Sequence[int], Sequence[Plain], dict[str, Any]]
# Counts, lane utilisation, the estimate, their table, warnings, and the buffers that were wanted back.
Outcome: TypeAlias = tuple[
    list[tuple[str, int]], float | None, tuple[int, int, int, str] | None, str, list[str], list[bytes]
]


def plain(argument: object) -> Plain:
    match argument:
        case None:
            return None
        case bytes():
            return argument, ""
        case Lds(size):
            return size
        case numpy.generic():
            return argument.tobytes(), ""
        case int() | float():
            raise TypeError(f"the size of {argument} is not known; use a numpy scalar such as numpy.int32({argument})")
    raise TypeError(f"a {type(argument).__name__} is no argument for `run`; pass a numpy array, or use a `Device`")


def contiguous(array: numpy.ndarray[Any, Any]) -> numpy.ndarray[Any, Any]:
    if not array.flags.forc or array.dtype.hasobject:
        raise ValueError("an array must be contiguous, and must not hold Python objects")
    return array


def check_options(options: Options) -> None:
    for name, value in options.items():
        if name not in Options.__annotations__:
            raise TypeError(f"a launch has no option {name!r}; it has {', '.join(Options.__annotations__)}")
        if Options.__annotations__[name] is int:
            _count(name, value, 64 if name == "max_steps" else 32)


def request(grid: Size, block: Size, arguments: Sequence[Plain], options: Options) -> Request:
    check_options(options)
    settings: dict[str, Any] = {**options, "trace": None}
    if "cluster" in options:
        settings["cluster"] = _dimensions("the cluster", options["cluster"])
    if trace := options.get("trace"):
        wave = Wave() if trace is True else trace
        if not isinstance(wave, Wave) or len(ids := _dimensions("a workgroup", wave.workgroup)) > 3:
            raise TypeError(f"trace is True, or a Wave with one to three ids, not {trace!r}")
        settings["trace"] = ([*ids, 0, 0, 0][:3], _count("a wave", wave.index))
    return _dimensions("the grid", grid), _dimensions("the block", block), arguments, settings


def conclude(outcome: Outcome) -> Statistics:
    rows, lane_utilisation, fields, table, reports, _ = outcome
    for report in reports:
        warnings.warn(report.rstrip(), KernelWarning, stacklevel=_level_of_user())
    counts, estimate = dict(rows), Estimate(*fields) if fields else None
    return Statistics(counts["wave instructions"], counts, lane_utilisation, estimate, table)


def _dimensions(name: str, size: Size) -> Sequence[int]:
    return [_count(name, extent) for extent in (size if isinstance(size, Sequence) else [size])]


def _count(name: str, value: Any, bits: int = 32) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} takes whole numbers, not {value!r}")
    if not 0 <= (count := operator.index(value)) < 1 << bits:
        raise ValueError(f"{name} takes numbers from 0 to {(1 << bits) - 1}, not {count}")
    return count


def _level_of_user() -> int:
    """Counts the frames up to the line that launched the kernel."""
    level, frame = 0, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ("wavelift", "triton"):
        level, frame = level + 1, frame.f_back
    return level
