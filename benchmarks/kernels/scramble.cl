// run: --grid 2 --block 256 --arg out:u64:4096 --arg random:8192
#include "kernel.h"

static ulong rotated(ulong word, int by) { return word << by | word >> (64 - by); }

// Rounds of additions, rotations and exclusive ors on 64 bits, as hash functions have them.
KERNEL scramble(global ulong *restrict out, global const ulong *in) {
    ulong state[8];
    for (int i = 0; i < 8; i++) state[i] = in[ID * 8 + i];
#pragma unroll
    for (int round = 0; round < 32; round++)
#pragma unroll
        for (int i = 0; i < 8; i++) {
            state[i] += state[(i + 1) % 8] ^ (state[(i + 2) % 8] & ~state[(i + 5) % 8]);
            state[(i + 3) % 8] = rotated(state[(i + 3) % 8] ^ state[i], 1 + (7 * round + 11 * i) % 63);
        }
    for (int i = 0; i < 8; i++) out[ID * 8 + i] = state[i];
}
