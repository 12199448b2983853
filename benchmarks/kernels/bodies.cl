// run: --grid 2 --block 256 --arg out:f32:2048 --arg random:2048 --arg u32:512
#include "kernel.h"

// The pull of all bodies on each. A body's fourth component is its mass.
KERNEL bodies(global float4 *restrict pulls, global const float4 *bodies, uint count) {
    local float4 tile[GROUP];
    float3 own = bodies[ID].xyz, pull = 0;
    for (uint first = 0; first < count; first += GROUP) {
        tile[LANE] = bodies[first + LANE];
        synchronise();
#pragma unroll 16
        for (uint other = 0; other < GROUP; other++) {
            float3 apart = tile[other].xyz - own;
            float inverse = __builtin_amdgcn_rsqf(apart.x * apart.x + apart.y * apart.y + apart.z * apart.z + 0.01f);
            pull += apart * (tile[other].w * inverse * inverse * inverse);
        }
        synchronise();
    }
    pulls[ID] = (float4)(pull, 0);
}
