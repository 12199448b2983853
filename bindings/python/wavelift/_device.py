"""A simulated device, whose memory and modules last from one launch to the next.

Kernels reach mapped host memory by its address alone. So the device holds the object that owns a range until the range
is unmapped, and then hands it to the launches that are still running on other threads.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Any, Self, Unpack

import numpy
from numpy.typing import DTypeLike

from . import _launch, _native
from ._types import Kernel, Lds, Options, Statistics


class Device:
    """Memory with real addresses, and modules. Any thread may use it, and each module runs as its own processor."""

    def __init__(self) -> None:
        self._native = _native.Device()
        self._owners: dict[object, tuple[_native.Mapping, object]] = {}
        self._kept_by_launches: dict[object, list[object]] = {}

    def allocate(self, size: int, *, name: str | None = None) -> Memory:
        """Gives `size` zeroed bytes, which last until they are freed. Faults call them by `name`."""
        if size < 0:
            raise ValueError("a size cannot be negative")
        name = _quoted(name) or "an allocation"
        address = self._native.allocate(name, size)
        return Memory(self, name, address, size, partial(self._native.free, address))

    def map(self, host: Any, *, name: str | None = None) -> Memory:
        """Lets kernels reach a contiguous array, CPU tensor or other buffer at its own address, with no copy.

        It stays alive and keeps its size until the result is freed. A store to a read-only one is a fault.
        """
        return self._map_object(_quoted(name) or f"a mapped {type(host).__name__}", host)

    def memory_at(self, address: int) -> Memory:
        """Gives the bytes from `address`, such as a kernel has stored, to the end of the allocation that holds it."""
        address = int(address)
        if not (found := self._native.allocation_at(address)):
            raise ValueError(f"the device has no memory at {address:#x}")
        name, start, size = found
        return Memory(self, name, address, start + size - address)

    def load(self, code: bytes) -> Module:
        """Loads a code object and runs its constructors."""
        return Module(self, self._native.load(code))

    def _map_object(self, name: str, host: Any) -> Memory:
        array = _array(host)
        return self._map_range(name, array.ctypes.data, array.nbytes, array.flags.writeable, array)

    def _map_range(self, name: str, address: int, size: int, is_writeable: bool, owner: object) -> Memory:
        key = object()
        self._owners[key] = self._native.map(name, address, size, is_writeable), owner
        return Memory(self, name, address, size, partial(self._unmap, key))

    def _unmap(self, key: object) -> None:
        # The mapping ends here, so a launch that is missing from the list below cannot see it.
        owner = self._owners.pop(key)[1]
        for kept in list(self._kept_by_launches.values()):
            kept.append(owner)


class Memory:
    """A range of a device's bytes. As an argument it is a pointer, and a slice of it points into the middle.

    Dropping it frees nothing, since kernels may still know its address. `free` does, or the end of a `with` block.
    """

    def __init__(
        self, device: Device, name: str, address: int, size: int, release: Callable[[], None] | None = None
    ) -> None:
        self.device = device
        self.address = address
        self.size = size
        self._name = name
        self._release = release
        self._whole: Memory | None = None
        self._is_freed = False

    def __repr__(self) -> str:
        return f"<wavelift.Memory: {self.size} bytes at {self.address:#x}, in {self._name}>"

    def __getitem__(self, part: slice) -> Memory:
        if not isinstance(part, slice) or part.step not in (None, 1):
            raise TypeError("memory takes a slice of bytes with no step, such as [16:32]")
        start, stop, _ = part.indices(self.size)
        view = Memory(self.device, self._name, self.address + start, max(stop - start, 0))
        view._whole = self._whole or self
        return view

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self._is_freed:
            self.free()

    def read(self, dtype: DTypeLike = numpy.uint8) -> numpy.ndarray[Any, Any]:
        """Gives a copy of the bytes, as an array of `dtype`."""
        return numpy.frombuffer(self.device._native.read(self._live_address(), self.size), dtype)

    def write(self, data: Any) -> None:
        """Copies a numpy scalar, or anything that `Device.map` takes, to the start."""
        source = _array(data)
        if source.nbytes > self.size:
            raise ValueError(f"{source.nbytes} bytes do not fit in {self!r}")
        self.device._native.write(self._live_address(), source.tobytes(order="A"))

    def free(self) -> None:
        """Frees what `Device.allocate` gave, or unmaps what `Device.map` gave."""
        self._live_address()
        if not self._release:
            raise ValueError("only the whole result of `allocate` or `map` can be freed")
        self._is_freed = True
        self._release()

    def _live_address(self) -> int:
        # The address alone would not tell, since it may have been given out again.
        if (self._whole or self)._is_freed:
            raise ValueError(f"{self._name} has been freed")
        return self.address


class Module:
    """A loaded code object."""

    def __init__(self, device: Device, native: _native.Module) -> None:
        self.device = device
        self._native = native

    @cached_property
    def kernels(self) -> dict[str, Kernel]:
        """Its kernels by name."""
        return {fields["name"]: Kernel._from_native(fields) for fields in self._native.kernels()}

    @cached_property
    def variables(self) -> dict[str, Memory]:
        """Its variables by name, to read, write and pass to kernels."""
        return {name: Memory(self.device, f"`{name}`", start, size) for name, start, size in self._native.variables()}

    def run(
        self,
        grid: _launch.Size,
        block: _launch.Size,
        *arguments: Any,
        kernel: str | None = None,
        **options: Unpack[Options],
    ) -> Statistics:
        """Runs `grid` workgroups of `block` work-items. A module that has only one kernel needs no name.

        A `Memory` is passed as a pointer. So is whatever `Device.map` takes, which is mapped while the kernel runs.
        A numpy scalar or `bytes` is passed by value, and `None` is a null pointer.
        """
        if kernel is None:
            if len(self.kernels) != 1:
                raise ValueError(f"name the kernel; the module has {', '.join(self.kernels) or 'none'}")
            (kernel,) = self.kernels
        with ExitStack() as mappings:
            plain = [self._plain(kernel, index, argument, mappings) for index, argument in enumerate(arguments)]
            return self._launch(kernel, _launch.request(grid, block, plain, options))

    def unload(self) -> None:
        """Runs its destructors and takes it out of memory."""
        self._native.unload()

    def _plain(self, kernel: str, index: int, argument: Any, mappings: ExitStack) -> _launch.Plain:
        if isinstance(argument, numpy.generic | bytes | Lds | int | float | None):
            return _launch.plain(argument)
        if not isinstance(argument, Memory):
            stated = self.kernels[kernel].arguments[index : index + 1] if kernel in self.kernels else ()
            name = " ".join(["argument", str(index), *(f"`{known.name}`" for known in stated if known.name)])
            argument = mappings.enter_context(self.device._map_object(name, argument))
        if argument.device is not self.device:
            raise ValueError(f"argument {index} is memory of another device")
        return argument._live_address(), ""

    def _launch(self, kernel: str, request: _launch.Request) -> Statistics:
        __tracebackhide__ = True
        key = object()
        self.device._kept_by_launches[key] = []
        try:
            return _launch.conclude(self._native.run(kernel, request))
        finally:
            del self.device._kept_by_launches[key]


def _quoted(name: str | None) -> str | None:
    return name and f"`{name}`"


def _array(host: Any) -> numpy.ndarray[Any, Any]:
    """Views an object's bytes. While the view lives, the object can neither die nor move them."""
    if (torch := sys.modules.get("torch")) and isinstance(host, torch.Tensor):
        if not host.is_contiguous():
            raise ValueError("a tensor must be contiguous")
        # NumPy lacks some of PyTorch's types.
        host = host.detach().as_strided([host.numel()], [1]).view(torch.uint8).numpy()
    elif isinstance(host, numpy.generic):
        host = numpy.asarray(host)
    elif not isinstance(host, numpy.ndarray):
        try:
            host = numpy.asarray(memoryview(host))
        except TypeError:
            raise TypeError(f"a {type(host).__name__} is not an array, a tensor or a buffer") from None
    # A view of its own, so that `resize` sees one more user.
    return _launch.contiguous(host).view()
