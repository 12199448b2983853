// What clang itself makes of HIP, for `.ci/hip`: launches, templates, LDS, variables of each kind and pointers in structures.
// With an argument, it reads past a buffer and ignores the error.

#include "hip.h"

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((managed))
#define __shared__ __attribute__((shared))

constexpr int BLOCK = 128, BLOCKS = 6, COUNT = BLOCK * BLOCKS;

__constant__ int weights[4];
__device__ int workgroups_done;
__managed__ long total = 5;

template <class T> struct Span {
    const T *start;
    int length;
};

static __device__ void barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

template <class T> __global__ void weighted_sum(Span<T> span) {
    __shared__ long sums[BLOCK];
    int lane = __builtin_amdgcn_workitem_id_x(), index = __builtin_amdgcn_workgroup_id_x() * BLOCK + lane;
    sums[lane] = index < span.length ? span.start[index] * weights[index % 4] : 0; // the overrun
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        barrier();
        if (lane < half) sums[lane] += sums[lane + half];
    }
    if (lane == 0) {
        __atomic_fetch_add(&total, sums[0], __ATOMIC_RELAXED);
        __atomic_fetch_add(&workgroups_done, 1, __ATOMIC_RELAXED);
    }
}

int main(int word_count, char **) {
    const int chosen[4] = {1, -2, 3, 5};
    short host[COUNT], *device;
    for (int index = 0; index < COUNT; index++) host[index] = index * 37 % 1000;
    OK(hipMalloc(&device, sizeof host));
    OK(hipMemcpy(device, host, sizeof host, ToDevice));
    OK(hipMemcpyToSymbol(weights, chosen, sizeof chosen, 0, ToDevice));

    weighted_sum<<<BLOCKS, BLOCK, 0, nullptr>>>(Span<short>{device + 10, word_count > 1 ? COUNT : COUNT - 10});
    if (word_count > 1) return 0;

    int done;
    long expected = 5;
    for (int index = 0; index < COUNT - 10; index++) expected += host[10 + index] * chosen[index % 4];
    OK(hipMemcpyFromSymbol(&done, &workgroups_done, sizeof done, 0, ToHost));
    CHECK(done == BLOCKS && total == expected);
    puts("the sums agree");
}
