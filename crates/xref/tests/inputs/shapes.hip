#include "shapes.hpp"

namespace geometry {

float Disc::area() const { return 3.14f * SQUARE(radius); }

float convert(float length, Unit unit) { return unit == Unit::Foot ? length * 0.3048f : length; }
float halve(float value) { return value / 2; }
float halve(double value) { return value / 2; }

}

using namespace geometry;

__global__ void __launch_bounds__(256) measure(const Disc *discs, Tally *tally, float *out, int count) {
    __shared__ float sums[256];
    int index = threadIdx.x;
    for (int count = 0; count < 4; count++) {
        sums[index] += convert(discs[count].radius, Unit::Metre);
    }
    tally->count = count;
    out[index] = halve(sums[index]);
}

void launch(Disc *discs, Tally *tally, float *out) { measure<<<1, 256>>>(discs, tally, out, 4); }
