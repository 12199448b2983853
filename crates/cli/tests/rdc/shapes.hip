#include "shapes.h"

__device__ Margin margin;

__device__ int Triangle::area(int side) const {
    return Shape::area(side) / 2;
}

__device__ int mirror(int value, int size) {
    __shared__ int values[64];
    int id = __builtin_amdgcn_workitem_id_x();
    values[id] = value;
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    return values[size - 1 - id];
}
