// run: --grid 4 --block 256 --arg out:f32:8000 --arg random:8000 --arg u32:2000
#include "kernel.h"

static float reduce(local float *shared, float own, bool takes_maximum) {
    shared[LANE] = own;
#pragma unroll
    for (uint distance = GROUP / 2; distance > 0; distance /= 2) {
        synchronise();
        if (LANE < distance) {
            float other = shared[LANE + distance];
            shared[LANE] = own = takes_maximum ? __builtin_fmaxf(own, other) : own + other;
        }
    }
    synchronise();
    float all = shared[0];
    synchronise();
    return all;
}

// One workgroup for each row of at most 2048 values.
KERNEL softmax(global float *restrict out, global const float *in, uint width) {
    local float shared[GROUP];
    float values[8], largest = -INFINITY, sum = 0;
    for (uint i = 0; i < 8; i++) {
        uint column = i * GROUP + LANE;
        values[i] = column < width ? in[GROUP_ID * width + column] : -INFINITY;
        largest = __builtin_fmaxf(largest, values[i]);
    }
    largest = reduce(shared, largest, true);
    for (uint i = 0; i < 8; i++) sum += values[i] = __builtin_exp2f((values[i] - largest) * M_LOG2E_F);
    sum = reduce(shared, sum, false);
    for (uint i = 0; i < 8; i++)
        if (i * GROUP + LANE < width) out[GROUP_ID * width + i * GROUP + LANE] = values[i] / sum;
}
