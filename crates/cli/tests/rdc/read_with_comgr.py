"""Has ROCm's code object manager read a code object, as the HIP runtime does before it loads one.

Usage: read_with_comgr.py LIBRARY CODE_OBJECT. It prints the target, and each kernel with its kind.
"""

import ctypes
import sys
from collections.abc import Callable
from pathlib import Path

EXECUTABLE = 8
Handle = ctypes.c_uint64

comgr = ctypes.CDLL(sys.argv[1])


class RefusedError(Exception):
    pass


def call(name: str, *arguments: object) -> None:
    if status := getattr(comgr, f"amd_comgr_{name}")(*arguments):
        raise RefusedError(f"amd_comgr_{name} gives status {status}")


def get(name: str, *arguments: object) -> Handle:
    """Calls a function whose last parameter takes its result: a handle or a size."""
    result = Handle()
    call(name, *arguments, ctypes.byref(result))
    return result


def text(name: str, handle: Handle) -> str:
    size = ctypes.c_size_t()
    call(name, handle, ctypes.byref(size), None)
    buffer = ctypes.create_string_buffer(size.value)
    call(name, handle, ctypes.byref(size), buffer)
    return buffer.value.decode()


def fields(node: Handle) -> Callable[[str], str]:
    return lambda key: text("get_metadata_string", get("metadata_lookup", node, key.encode()))


contents = Path(sys.argv[2]).read_bytes()
data = get("create_data", EXECUTABLE)
call("set_data", data, ctypes.c_size_t(len(contents)), contents)
metadata = get("get_data_metadata", data)
target = text("get_data_isa_name", data)
if target != fields(metadata)("amdhsa.target"):
    sys.exit(f"the header is for {target}, but the metadata is not")
print(target)

kernels = get("metadata_lookup", metadata, b"amdhsa.kernels")
for index in range(get("get_metadata_list_size", kernels).value):
    field = fields(get("index_list_metadata", kernels, ctypes.c_size_t(index)))
    get("symbol_lookup", data, field(".symbol").encode())
    try:
        kind = field(".kind")
    except RefusedError:
        kind = "normal"
    print(field(".name"), kind)
