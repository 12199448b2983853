#pragma once

#include "../exec/hip.h"

#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))

struct Shape {
    __device__ virtual int area(int side) const { return side * side; }
};

struct Triangle : Shape {
    __device__ int area(int side) const override;
};

// Its constructor runs when the code is loaded.
struct Margin {
    volatile int width;
    __device__ Margin() { width = 100; }
};
extern __device__ Margin margin;

// Gives each work-item the value of the one at the other end of its workgroup.
__device__ int mirror(int value, int size);
