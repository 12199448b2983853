#include "shapes.h"

constexpr int COUNT = 4;

extern "C" __global__ void areas(int *out) {
    int id = __builtin_amdgcn_workitem_id_x();
    Shape square;
    Triangle triangle;
    Shape *volatile shape = id % 2 ? &triangle : &square;
    out[id] = margin.width + mirror(shape->area(id + 3), COUNT);
}

int main() {
    int *on_device, results[COUNT];
    OK(hipMalloc(&on_device, sizeof results));
    areas<<<1, COUNT, 0, nullptr>>>(on_device);
    OK(hipMemcpy(results, on_device, sizeof results, ToHost));
    printf("%d %d %d %d\n", results[0], results[1], results[2], results[3]);
}
