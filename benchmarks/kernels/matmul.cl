// run: --grid 4 --block 256 --arg out:f32:16384 --arg random:16384 --arg random:16384 --arg u32:128
#include "kernel.h"

// A square product in tiles of 64 by 64, of which each work-item keeps 4 by 4.
KERNEL matmul(global float *restrict product, global const float *left, global const float *right, uint side) {
    local float rows[16][64], columns[16][64];
    uint top = GROUP_ID / (side / 64) * 64, start = GROUP_ID % (side / 64) * 64, y = LANE / 16 * 4, x = LANE % 16 * 4;
    float sums[4][4] = {0};
    for (uint depth = 0; depth < side; depth += 16) {
        for (uint at = LANE; at < 1024; at += GROUP) {
            rows[at % 16][at / 16] = left[(top + at / 16) * side + depth + at % 16];
            columns[at / 64][at % 64] = right[(depth + at / 64) * side + start + at % 64];
        }
        synchronise();
#pragma unroll
        for (int k = 0; k < 16; k++)
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++) sums[i][j] += rows[k][y + i] * columns[k][x + j];
        synchronise();
    }
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) product[(top + y + i) * side + start + x + j] = sums[i][j];
}
