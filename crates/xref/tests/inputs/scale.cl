__kernel void scale(__global float *values, float factor) {
    int index = __builtin_amdgcn_workitem_id_x();
    float old = values[index];
    if (old > 0.0f)
        values[index] = old * factor;
}
