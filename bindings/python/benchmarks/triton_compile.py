"""Times a whole `triton.compile` with Triton's own back end and with wavelift. It needs no GPU."""

import os
import statistics
import tempfile
import time
from typing import Any

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

import wavelift.triton

RUNS = 5


@triton.jit  # type: ignore[untyped-decorator]
def softmax(out: tl.tensor, values: tl.tensor, count: tl.tensor, BLOCK: tl.constexpr) -> None:
    columns = tl.arange(0, BLOCK)
    places = tl.program_id(0) * count + columns
    row = tl.load(values + places, mask=columns < count, other=float("-inf"))
    powers = tl.exp(row - tl.max(row, 0))
    tl.store(out + places, powers / tl.sum(powers, 0), mask=columns < count)


@triton.jit  # type: ignore[untyped-decorator]
def matmul(out: tl.tensor, left: tl.tensor, right: tl.tensor, count: tl.tensor, BLOCK: tl.constexpr) -> None:
    rows, columns = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    sums = tl.zeros((BLOCK, BLOCK), tl.float32)
    for first in range(0, count, 64):
        depths = first + tl.arange(0, 64)
        across = tl.load(left + rows[:, None] * count + depths[None, :])
        sums = tl.dot(across, tl.load(right + depths[:, None] * count + columns[None, :]), sums)
    tl.store(out + rows[:, None] * count + columns[None, :], sums)


@triton.jit  # type: ignore[untyped-decorator]
def attention(
    out: tl.tensor, queries: tl.tensor, keys: tl.tensor, values: tl.tensor, count: tl.tensor, BLOCK: tl.constexpr
) -> None:
    rows, depths = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), tl.arange(0, 64)
    query = tl.load(queries + rows[:, None] * 64 + depths[None, :])
    sums = tl.zeros((BLOCK, 64), tl.float32)
    greatest, total = tl.full((BLOCK,), float("-inf"), tl.float32), tl.zeros((BLOCK,), tl.float32)
    for first in range(0, count, 64):
        columns = first + tl.arange(0, 64)
        scores = tl.dot(query, tl.load(keys + columns[None, :] * 64 + depths[:, None]))
        raised = tl.maximum(greatest, tl.max(scores, 1))
        weights, fading = tl.exp2(scores - raised[:, None]), tl.exp2(greatest - raised)
        value = tl.load(values + columns[:, None] * 64 + depths[None, :])
        sums = tl.dot(weights.to(tl.float16), value, sums * fading[:, None])
        greatest, total = raised, total * fading + tl.sum(weights, 1)
    tl.store(out + rows[:, None] * 64 + depths[None, :], sums / total[:, None])


KERNELS = [
    (softmax, {"out": "*fp32", "values": "*fp32", "count": "i32"}, 2048),
    (matmul, {"out": "*fp32", "left": "*fp16", "right": "*fp16", "count": "i32"}, 128),
    (attention, {"out": "*fp32", "queries": "*fp16", "keys": "*fp16", "values": "*fp16", "count": "i32"}, 64),
]


def seconds(source: Any, target: GPUTarget) -> float:
    """CPU time, with an empty cache."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TRITON_CACHE_DIR"] = cache
        start = time.process_time()
        triton.compile(source, target=target)
        return time.process_time() - start


def main() -> None:
    print("| Kernel | Triton, ms | With wavelift, ms | Gain |\n| --- | ---: | ---: | ---: |")
    for target in GPUTarget("hip", "gfx942", 64), GPUTarget("hip", "gfx1100", 32):
        gains = []
        for kernel, signature, block in KERNELS:
            multiples_of_16 = {(index,): [["tt.divisibility", 16]] for index in range(len(signature))}
            types = signature | {"BLOCK": "constexpr"}
            source = triton.compiler.ASTSource(kernel, types, {"BLOCK": block}, multiples_of_16)
            own = ours = float("inf")
            for _ in range(RUNS):
                wavelift.triton.disable()
                own = min(own, seconds(source, target))
                wavelift.triton.enable(strict=True)
                ours = min(ours, seconds(source, target))
            print(f"| {kernel.__name__}, {target.arch} | {own * 1e3:.0f} | {ours * 1e3:.0f} | {own / ours:.2f} |")
            gains.append(own / ours)
        print(f"| geometric mean, {target.arch} | | | {statistics.geometric_mean(gains):.2f} |")


if __name__ == "__main__":
    main()
