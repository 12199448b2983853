// run: --grid 2 --block 256 --arg out:u32:1024 --arg random:1024
#include "kernel.h"

// A bitonic sort of 512 keys in each workgroup.
KERNEL sort(global uint *restrict out, global const uint *in) {
    local uint keys[2 * GROUP];
    for (uint at = LANE; at < 2 * GROUP; at += GROUP) keys[at] = in[GROUP_ID * 2 * GROUP + at];
#pragma unroll
    for (uint run = 2; run <= 2 * GROUP; run *= 2)
#pragma unroll
        for (uint distance = GROUP; distance > 0; distance /= 2) {
            if (distance >= run) continue;
            synchronise();
            uint low = 2 * LANE - LANE % distance, first = keys[low], second = keys[low + distance];
            if ((first > second) == ((low & run) == 0)) keys[low] = second, keys[low + distance] = first;
        }
    synchronise();
    for (uint at = LANE; at < 2 * GROUP; at += GROUP) out[GROUP_ID * 2 * GROUP + at] = keys[at];
}
