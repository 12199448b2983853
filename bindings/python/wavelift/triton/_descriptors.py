"""Turns a `TensorDescriptor` into what the tensor data mover reads, for the processors that have one.

The layout is that of the CDNA5 manual. The kernel fills in the address in LDS, and moves the tile to its place in the tensor.
"""

from collections.abc import Sequence
from typing import Any

import triton

# The first bit of each dimension's field, the innermost first, in the four groups laid end to end.
_BOUNDS = (176, 208, 384, 416, 560)
_EXTENTS = (240, 256, 272, 496, 592)
_STRIDES = (288, 336, 448, 512)
_COUNT, _ADDRESS, _TYPE = 0, 64, 126
_ELEMENT_SIZE, _PADS, _PAD_INTERVAL, _PAD_AMOUNT = 144, 148, 150, 153
_IMAGE_TYPE = 2


def encode(address: int, descriptor: Any, layout: dict[str, Any], waves: int) -> int:
    """`layout` is what Triton's compiler has noted of the argument."""
    element_bytes = layout["elem_bits"] // 8
    fields = [
        (_COUNT, 2, 1),
        (_ADDRESS, 57, address),
        (_TYPE, 2, _IMAGE_TYPE),
        (_ELEMENT_SIZE, 2, element_bytes.bit_length() - 1),
        *((start, 32, bound) for start, bound in zip(_BOUNDS, reversed(descriptor.shape))),
        *((start, 16, extent) for start, extent in zip(_EXTENTS, reversed(_share(layout["block_size"], waves)))),
        *((start, 48, stride) for start, stride in zip(_STRIDES, reversed(descriptor.strides[:-1]))),
    ]
    for pair in layout.get("interval_padding_pairs", []):
        interval, amount = (elements * element_bytes // 4 for elements in pair)
        if interval and amount:
            fields += [(_PADS, 1, 1), (_PAD_INTERVAL, 3, interval.bit_length() - 2), (_PAD_AMOUNT, 7, amount - 1)]
    for _, bits, value in fields:
        if not 0 <= value < 1 << bits:
            raise ValueError(f"a tensor descriptor has only {bits} bits for a field that would hold {value}")
    return sum(int(value) << start for start, _, value in fields)


def _share(block: Sequence[int], waves: int) -> list[int]:
    """One wave's part of a block, as Triton's code expects it: the outer dimensions are shared out first."""
    share = []
    for extent in block:
        parts = min(waves, 1 << extent.bit_length() - 1)
        share.append(-(-extent // parts))
        waves //= parts
    # From Triton 3.9 on, waves that are left over stay idle. Before, they shared the innermost dimension.
    if len(block) == 1 or tuple(map(int, triton.__version__.split(".")[:2])) < (3, 9):
        share[-1] = -(-share[-1] // waves)
    return share
