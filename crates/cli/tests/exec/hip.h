// As much of HIP's interface as the tests call, so that they need no ROCm.
// With -DDECOY this is the source of a libamdhip64 to link against, whose every function crashes.

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#if defined DECOY
#define ENTRY_GIVING(type, name, ...) void name(void) { abort(); }
#elif defined __cplusplus
#define ENTRY_GIVING(type, name, ...) extern "C" type name(__VA_ARGS__);
#else
#define ENTRY_GIVING(type, name, ...) type name(__VA_ARGS__);
#endif
#define ENTRY(...) ENTRY_GIVING(int, __VA_ARGS__)

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(99)))
#define OK(call) CHECK((call) == 0)

enum { ToDevice = 1, ToHost = 2, WithinDevice = 3, ByAddress = 4 };
enum {
    InvalidValue = 1, OutOfMemory = 2, InvalidConfiguration = 9, InvalidPitch = 12, InvalidSymbol = 13, InvalidDirection = 21,
    InvalidFunction = 98, InvalidDevice = 101, InvalidImage = 200, NoBinary = 209, FileNotFound = 301, InvalidHandle = 400,
    NotFound = 500, IllegalAddress = 700, AlreadyRegistered = 712, NotRegistered = 713, CooperativeTooLarge = 720,
    NotSupported = 801, CaptureUnsupported = 900, UpdateFailure = 910,
};

typedef struct Opaque *Handle;
typedef struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
#endif
} dim3;
typedef struct { size_t width, height, depth; } Extent;
typedef struct { char *address; size_t pitch, width, height; } Pitched;
typedef struct { struct { void *array; size_t x, y, z; Pitched pointer; } from, to; Extent extent; int direction; } Copy3D;
typedef struct { int type, device; void *on_device, *on_host; int is_managed, flags; } PointerAttributes;
typedef struct { dim3 block; void **extra; void *function; dim3 grid; void **arguments; unsigned lds; } KernelNode;

ENTRY(hipGetLastError, void)
ENTRY(hipPeekAtLastError, void)
ENTRY(hipDrvGetErrorName, int, const char **)
ENTRY(hipGetProcAddress, const char *, void *, int, size_t, int *)

ENTRY(hipGetDeviceCount, int *)
ENTRY(hipSetDevice, int)
ENTRY(hipGetDevicePropertiesR0600, void *, int)
ENTRY(hipDeviceGetAttribute, int *, int, int)
ENTRY(hipDeviceSynchronize, void)
ENTRY(hipDeviceReset, void)

ENTRY(hipMalloc, void *, size_t)
ENTRY(hipMallocManaged, void *, size_t, unsigned)
ENTRY(hipHostMalloc, void *, size_t, unsigned)
ENTRY(hipMalloc3D, Pitched *, Extent)
ENTRY(hipMallocArray, Handle *, void *, size_t, size_t, unsigned)
ENTRY(hipFree, void *)
ENTRY(hipHostRegister, void *, size_t, unsigned)
ENTRY(hipHostUnregister, void *)
ENTRY(hipMemGetInfo, size_t *, size_t *)
ENTRY(hipPointerGetAttributes, PointerAttributes *, const void *)
ENTRY(hipMallocAsync, void *, size_t, Handle)
ENTRY(hipFreeAsync, void *, Handle)
ENTRY(hipDeviceGetDefaultMemPool, Handle *, int)
ENTRY(hipMemPoolGetAttribute, Handle, int, size_t *)
ENTRY(hipMemGetAllocationGranularity, size_t *, void *, int)
ENTRY(hipMemAddressReserve, void *, size_t, size_t, void *, size_t)
ENTRY(hipMemAddressFree, void *, size_t)
ENTRY(hipMemCreate, Handle *, size_t, void *, size_t)
ENTRY(hipMemRelease, Handle)
ENTRY(hipMemMap, void *, size_t, size_t, Handle, size_t)
ENTRY(hipMemUnmap, void *, size_t)

ENTRY(hipMemcpy, void *, const void *, size_t, int)
ENTRY(hipMemcpyAsync, void *, const void *, size_t, int, Handle)
ENTRY(hipMemcpy2D, void *, size_t, const void *, size_t, size_t, size_t, int)
ENTRY(hipMemcpy3D, const Copy3D *)
ENTRY(hipMemset, void *, int, size_t)
ENTRY(hipMemsetD32Async, void *, int, size_t, Handle)
ENTRY(hipMemset3D, Pitched, int, Extent)
ENTRY(hipMemcpyToSymbol, const void *, const void *, size_t, size_t, int)
ENTRY(hipMemcpyFromSymbol, void *, const void *, size_t, size_t, int)

ENTRY_GIVING(Handle, __hipRegisterFatBinary, const void *)
ENTRY(__hipUnregisterFatBinary, Handle)
ENTRY(__hipRegisterFunction, Handle, const void *, const char *, const char *)
ENTRY(__hipRegisterVar, Handle, const void *, const char *, const char *)
ENTRY(__hipRegisterManagedVar, Handle, void *, const void *, const char *, size_t, unsigned)
ENTRY(__hipPushCallConfiguration, dim3, dim3, size_t, Handle)
ENTRY(__hipPopCallConfiguration, dim3 *, dim3 *, size_t *, Handle *)
ENTRY(hipLaunchKernel, const void *, dim3, dim3, void **, size_t, Handle)
ENTRY(hipLaunchKernelExC, const void *, const void *, void **)
ENTRY(hipLaunchCooperativeKernel, const void *, dim3, dim3, void **, unsigned, Handle)
ENTRY(hipFuncSetAttribute, const void *, int, int)
ENTRY(hipOccupancyMaxActiveBlocksPerMultiprocessor, int *, const void *, int, size_t)
ENTRY(hipOccupancyMaxPotentialBlockSize, int *, int *, const void *, size_t, int)

ENTRY(hipModuleLoad, Handle *, const char *)
ENTRY(hipModuleLoadData, Handle *, const void *)
ENTRY(hipModuleUnload, Handle)
ENTRY(hipModuleGetFunction, Handle *, Handle, const char *)
ENTRY(hipModuleGetGlobal, void *, size_t *, Handle, const char *)
ENTRY(hipModuleLaunchKernel, Handle, int, int, int, int, int, int, int, Handle, void **, void **)

ENTRY(hipStreamCreate, Handle *)
ENTRY(hipStreamDestroy, Handle)
ENTRY(hipStreamSynchronize, Handle)
ENTRY(hipStreamWaitEvent, Handle, Handle, unsigned)
ENTRY(hipStreamAddCallback, Handle, void (*)(Handle, int, void *), void *, unsigned)
ENTRY(hipLaunchHostFunc, Handle, void (*)(void *), void *)
ENTRY(hipEventCreateWithFlags, Handle *, unsigned)
ENTRY(hipEventRecord, Handle, Handle)
ENTRY(hipEventElapsedTime, float *, Handle, Handle)

ENTRY(hipStreamBeginCapture, Handle, int)
ENTRY(hipStreamEndCapture, Handle, Handle *)
ENTRY(hipGraphCreate, Handle *, unsigned)
ENTRY(hipGraphAddKernelNode, Handle *, Handle, const Handle *, size_t, const KernelNode *)
ENTRY(hipGraphAddDependencies, Handle, const Handle *, const Handle *, size_t)
ENTRY(hipGraphGetNodes, Handle, Handle *, size_t *)
ENTRY(hipGraphKernelNodeGetParams, Handle, KernelNode *)
ENTRY(hipGraphKernelNodeSetParams, Handle, const KernelNode *)
ENTRY(hipGraphInstantiateWithFlags, Handle *, Handle, size_t)
ENTRY(hipGraphExecUpdate, Handle, Handle, Handle *, int *)
ENTRY(hipGraphLaunch, Handle, Handle)
