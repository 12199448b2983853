"""Writes the IR of a Triton attention kernel, for `wavelift explore`. It needs Triton, and no GPU."""

import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit  # type: ignore[untyped-decorator]
def attention(out: tl.tensor, q: tl.tensor, k: tl.tensor, v: tl.tensor, count: tl.tensor, DEPTH: tl.constexpr) -> None:
    rows = tl.program_id(0) * 128 + tl.arange(0, 128)
    depths = tl.arange(0, DEPTH)
    queries = tl.load(q + rows[:, None] * DEPTH + depths[None, :])
    peak = tl.full((128,), float("-inf"), tl.float32)
    total = tl.zeros((128,), tl.float32)
    sums = tl.zeros((128, DEPTH), tl.float32)
    for first in range(0, count, 64):
        columns = first + tl.arange(0, 64)
        keys = tl.load(k + columns[None, :] * DEPTH + depths[:, None])
        scores = tl.dot(queries, keys) * (1.442695 / DEPTH**0.5)
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights = tl.exp2(scores - new_peak[:, None])
        decay = tl.exp2(peak - new_peak)
        total = total * decay + tl.sum(weights, 1)
        values = tl.load(v + columns[:, None] * DEPTH + depths[None, :])
        sums = tl.dot(weights.to(tl.float16), values, sums * decay[:, None])
        peak = new_peak
    tl.store(out + rows[:, None] * DEPTH + depths[None, :], sums / total[:, None])


if __name__ == "__main__":
    types = {"out": "*fp32", "q": "*fp16", "k": "*fp16", "v": "*fp16", "count": "i32", "DEPTH": "constexpr"}
    multiples_of_16 = {(index,): [["tt.divisibility", 16]] for index in range(5)}
    source = triton.compiler.ASTSource(attention, types, {"DEPTH": 64}, multiples_of_16)
    sys.stdout.write(triton.compile(source, target=GPUTarget("hip", "gfx942", 64)).asm["llir"])
