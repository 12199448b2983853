// What the kernels share. They use the compiler's builtins alone, so they need no device library.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define GROUP 256
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define LANE __builtin_amdgcn_workitem_id_x()
#define GROUP_ID __builtin_amdgcn_workgroup_id_x()
#define ID (GROUP_ID * GROUP + LANE)

static inline void synchronise(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
