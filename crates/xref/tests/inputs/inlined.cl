static float twice(float value) { return value + value; }

__kernel void inlined(__global float *values, float factor) {
    float first = values[__builtin_amdgcn_workitem_id_x()];
    float sum = twice(first);
    float product = first * factor;
    barrier(CLK_GLOBAL_MEM_FENCE);
    values[0] = sum;
    values[64] = product;
}
