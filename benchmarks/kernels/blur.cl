// run: --grid 16 --block 256 --arg out:f32:4096 --arg random:4096 --arg random:49 --arg i32:64 --arg i32:64
#include "kernel.h"

static int within(int at, int size) { return at < 0 ? 0 : at < size ? at : size - 1; }

// A convolution of 7 by 7, with the edge repeated outwards.
KERNEL blur(global float *restrict out, global const float *image, constant float *weights, int width, int height) {
    int x = ID % width, y = ID / width;
    float sum = 0;
#pragma unroll
    for (int i = -3; i <= 3; i++)
#pragma unroll
        for (int j = -3; j <= 3; j++)
            sum += weights[(i + 3) * 7 + j + 3] * image[within(y + i, height) * width + within(x + j, width)];
    out[ID] = sum;
}
