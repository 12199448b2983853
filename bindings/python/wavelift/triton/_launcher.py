"""Turns the Python arguments of a Triton kernel into a launch.

The storages of its tensors are mapped for that launch alone, under the names of the arguments. So a stray access finds
no other tensor, except one whose address the program has taken.
"""

import ctypes
import linecache
import math
import operator
import os
import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import torch
from triton.runtime import _allocation
from triton.runtime.jit import TensorWrapper

from .. import _launch
from .._device import Module
from .._types import Error, Kernel, Options, Statistics, Trap
from . import _descriptors, _tensors

_FLOATS: dict[str, Callable[[float], bytes]] = {
    "fp16": struct.Struct("<e").pack,
    # Triton's own launcher cuts the low bits off too.
    "bf16": lambda value: bytes(ctypes.c_float(value))[2:],
    "fp32": lambda value: bytes(ctypes.c_float(value)),
    "f32": lambda value: bytes(ctypes.c_float(value)),
    "fp64": struct.Struct("<d").pack,
}

# For each storage, the arguments that lie in it, by name.
_Users: TypeAlias = dict[Any, dict[str, Any]]


@dataclass(frozen=True)
class Function:
    """A loaded kernel, with what its launches need of the driver."""

    module: Module
    kernel: Kernel
    options: Options
    count: Callable[[Statistics], None]


class _Leaf(NamedTuple):
    """One of the machine code's arguments. Its name is a Python expression, such as `pair[1]` or `rows.base`."""

    name: str
    type: str
    value: Any


class Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        self.source = source
        self.metadata = metadata

    def __call__(self, x: int, y: int, z: int, stream: int, function: Function, _packed: Any, *rest: Any) -> None:
        __tracebackhide__ = True
        description, enter_hook, exit_hook, *arguments = rest
        signature = self.source.signature
        if len(arguments) < len(signature):
            raise TypeError(f"`{function.kernel.name}` takes {len(signature)} arguments, not {len(arguments)}")
        grid = tuple(map(operator.index, (x, y, z)))
        pairs = zip(signature.items(), arguments)
        layouts = iter(getattr(self.metadata, "tensordesc_meta", None) or ())
        leaves = [leaf for (name, kind), value in pairs for leaf in _flattened(str(name), kind, value, layouts)]
        leaves.append(self._scratch("global", _allocation._allocator, grid, stream))
        leaves.append(self._scratch("profile", _allocation._profile_allocator, grid, stream))
        if enter_hook is not None:
            enter_hook(description)
        if all(grid):
            try:
                self._run(function, grid, leaves)
            except Error as error:
                if isinstance(error, Trap):
                    # Suites look for these words, which PyTorch uses.
                    error.args = (f"{error}\ndevice-side assert triggered", *error.args[1:])
                self._quote_line(error)
                error.add_note(f"in a launch of `{function.kernel.name}` with the grid {grid}")
                raise
        if exit_hook is not None:
            exit_hook(description)

    def _quote_line(self, error: Error) -> None:
        if error.file and error.line and hasattr(self.source, "fn"):
            # LLVM's line table leaves out the folder of the kernel's own file.
            error.file = os.path.join(os.path.dirname(self.source.fn.fn.__code__.co_filename), error.file)
            if line := linecache.getline(error.file, error.line).strip():
                error.add_note(f"line {error.line} is: {line}")

    def _scratch(self, kind: str, allocator: Any, grid: tuple[int, ...], stream: int) -> _Leaf:
        size = getattr(self.metadata, f"{kind}_scratch_size", 0) * math.prod(grid)
        if not size:
            memory = None
        elif kind == "profile" and isinstance(allocator.get(), _allocation.NullAllocator):
            memory = torch.zeros(size, dtype=torch.int8)
        else:
            memory = allocator.get()(size, getattr(self.metadata, f"{kind}_scratch_align"), stream)
        return _Leaf(f"{kind}_scratch", "*i8", memory)

    def _run(self, function: Function, grid: tuple[int, ...], leaves: list[_Leaf]) -> None:
        __tracebackhide__ = True
        metadata, module, kernel = self.metadata, function.module, function.kernel
        sizes = [argument.size for argument in kernel.arguments if not argument.is_hidden]
        if len(sizes) != len(leaves):
            raise TypeError(f"the code of `{kernel.name}` has {len(sizes)} arguments, its signature {len(leaves)}")
        users: _Users = {}
        plain = [(self._plain(leaf, size, users), leaf.name) for leaf, size in zip(leaves, sizes)]
        options = function.options | {"lds": metadata.shared, "cooperative": bool(metadata.launch_cooperative_grid)}
        # A program of several workgroups is a cluster.
        if metadata.num_ctas > 1:
            grid, options["cluster"] = (grid[0] * metadata.num_ctas, *grid[1:]), metadata.num_ctas
        request = _launch.request(grid, metadata.num_warps * kernel.wave_size, plain, options)
        with torch._C.DisableTorchFunction(), ExitStack() as mappings:
            names = _tensors.exposed() | {storage: _name(storage, tensors) for storage, tensors in users.items()}
            for storage, name in names.items():
                mapped = module.device._map_range(name, storage.data_ptr(), storage.nbytes(), True, storage)
                mappings.enter_context(mapped)
            function.count(module._launch(kernel.name, request))

    def _plain(self, leaf: _Leaf, size: int, users: _Users) -> int | bytes:
        if leaf.type != "tensordesc":
            return _address(leaf, users) if leaf.type.startswith("*") else _scalar(leaf, size)
        descriptor, layout = leaf.value
        address = _address(_Leaf(f"{leaf.name}.base", "*", descriptor.base), users)
        return _descriptors.encode(address, descriptor, layout, self.metadata.num_warps).to_bytes(size, "little")


def _flattened(name: str, kind: Any, value: Any, layouts: Iterator[dict[str, Any]]) -> Iterator[_Leaf]:
    """`layouts` has an entry for each tensor descriptor, if the hardware reads those."""
    if isinstance(kind, tuple):
        fields = getattr(value, "_fields", None)
        for index, (inner, item) in enumerate(zip(kind, value, strict=True)):
            yield from _flattened(f"{name}.{fields[index]}" if fields else f"{name}[{index}]", inner, item, layouts)
    elif kind.startswith("tensordesc"):
        extents = [_Leaf(f"{name}.shape[{axis}]", "i64", extent) for axis, extent in enumerate(value.shape)]
        strides = [_Leaf(f"{name}.strides[{axis}]", "i64", stride) for axis, stride in enumerate(value.strides)]
        if layout := next(layouts, None):
            yield _Leaf(name, "tensordesc", (value, layout))
        else:
            # The compiler has taken the descriptor apart.
            yield from [_Leaf(f"{name}.base", "*", value.base), *extents, *strides]
            yield _Leaf(f"{name}.padding", "i1", value.padding == "nan")
            yield _Leaf(f"{name}.round_f32_to_tf32", "i1", value.round_f32_to_tf32)
        # The front end passes these once more.
        yield from [*(extent._replace(type="i32") for extent in extents), *strides]
    elif kind != "constexpr":
        yield _Leaf(name, kind, value)


def _scalar(leaf: _Leaf, size: int) -> bytes:
    try:
        if leaf.type in _FLOATS:
            return _FLOATS[leaf.type](float(leaf.value))
        return (operator.index(leaf.value) % (1 << 8 * size)).to_bytes(size, "little")
    except (TypeError, ValueError, OverflowError) as error:
        raise TypeError(f"argument `{leaf.name}` is {leaf.value!r}, which is no {leaf.type}") from error


def _address(leaf: _Leaf, users: _Users) -> int:
    value = leaf.value.base if isinstance(leaf.value, TensorWrapper) else leaf.value
    if isinstance(value, torch.Tensor):
        with torch._C.DisableTorchFunction():
            if not value.is_cpu:
                raise ValueError(f"argument `{leaf.name}` is on {value.device}, which the simulator cannot reach")
            users.setdefault(value.untyped_storage(), {})[leaf.name] = value
            return int(value.data_ptr())
    if hasattr(value, "data_ptr"):
        return int(value.data_ptr())
    if not isinstance(value, int | None):
        raise TypeError(f"argument `{leaf.name}` is a {type(value).__name__}, not a tensor or an address")
    return (value or 0) % 2**64


def _name(storage: Any, tensors: dict[str, Any]) -> str:
    """A fault counts its offset from the start of the storage, so the name says when that is more than the tensor."""
    names = " and ".join(f"`{name}`" for name in tensors)
    text = f"argument {names}" if len(tensors) == 1 else f"arguments {names}"
    is_whole = all(tensor.nbytes == storage.nbytes() and not tensor.storage_offset() for tensor in tensors.values())
    return text if is_whole else f"the storage of {text}"
