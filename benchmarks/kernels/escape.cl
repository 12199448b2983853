// run: --grid 8 --block 256 --arg out:u32:2048 --arg u32:64 --arg u32:200
#include "kernel.h"

// The Mandelbrot set in double precision, with four samples a pixel: loops that lanes leave at different times.
KERNEL escape(global uint *restrict out, uint width, uint limit) {
    uint total = 0;
#pragma unroll
    for (int sample = 0; sample < 4; sample++) {
        double re = (ID % width + 0.5 * (sample % 2)) * 3 / width - 2, im = (ID / width + 0.5 * (sample / 2)) * 3 / width;
        double x = 0, y = 0;
        for (uint step = 0; step < limit && x * x + y * y < 4; step++, total++) {
            double next = x * x - y * y + re;
            y = 2 * x * y + im, x = next;
        }
    }
    out[ID] = total;
}
