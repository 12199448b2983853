// run: --grid 1 --block 256 --arg out:f32:256 --arg random:8192 --arg random:256 --arg u32:32
#include "kernel.h"

// A product of a matrix of 4-bit weights with a vector, as language models compute it.
KERNEL dequantise(global float *restrict out, global const uint4 *weights, global const float *vector, uint words) {
    float sum = 0;
    for (uint word = 0; word < words; word += 4) {
        uint4 packed = weights[(ID * words + word) / 4];
#pragma unroll
        for (int at = 0; at < 32; at++) {
            half weight = (half)((int)(packed[at / 8] >> at % 8 * 4 & 15) - 8);
            sum += (float)(weight * (half)vector[word * 8 + at]);
        }
    }
    out[ID] = sum;
}
