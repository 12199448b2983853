// A HIP program as clang would make it from kernels.ll. Its first argument names the scene to play, and its second the image.

#include <fenv.h>
#include <pthread.h>
#include <string.h>

#include "hip.h"

#define LINE(count) ((dim3){count, 1, 1})

static char image[1 << 20];
static const char *image_path;
// The shadows of the device's symbols.
static char affine, count, divide;
static int total, *visits;

// Four elements make a workgroup.
static int launch_affine(int *all, int length, char factor, int term, Handle stream) {
    return hipLaunchKernel(&affine, LINE(length / 4), LINE(4), (void *[]){&factor, &all, &term}, 0, stream);
}

static int *managed_zeros(int length) {
    int *all;
    OK(hipMallocManaged(&all, length * sizeof(int), 1));
    return memset(all, 0, length * sizeof(int));
}

static void launches(void) {
    int host[12] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, *all;
    OK(hipMalloc(&all, sizeof host));
    OK(hipMemcpy(all, host, sizeof host, ToDevice));
    OK(launch_affine(all + 4, 8, 3, 100, NULL));
    OK(hipMemcpy(host, all, sizeof host, ToHost));
    CHECK(host[3] == 3 && host[4] == 112 && host[11] == 133);

    CHECK(hipLaunchKernel(&count, LINE(1), LINE(1025), NULL, 0, NULL) == InvalidConfiguration);
    CHECK(hipLaunchKernel(&count, LINE(0), LINE(1), NULL, 0, NULL) == InvalidConfiguration);
    CHECK(hipLaunchKernel(&count, LINE(1), LINE(1), NULL, 1ul << 32, NULL) == InvalidValue);
    CHECK(hipLaunchKernel(&affine, LINE(1), LINE(1), NULL, 0, NULL) == InvalidValue);
    CHECK(hipLaunchCooperativeKernel(&count, LINE(1 << 20), LINE(64), NULL, 0, NULL) == CooperativeTooLarge);
    CHECK(hipLaunchKernel(host, LINE(1), LINE(1), NULL, 0, NULL) == InvalidFunction);
    OK(hipLaunchCooperativeKernel(&count, LINE(5), LINE(2), NULL, 0, NULL));
    CHECK(*visits == 17);
    CHECK(hipPeekAtLastError() == InvalidFunction && hipGetLastError() == InvalidFunction && hipGetLastError() == 0);
}

static void clusters(void) {
    struct { int id, padding, extents[16]; } cluster = {4, 0, {2, 1, 1}};
    struct { dim3 grid, block; size_t lds; Handle stream; void *attributes; unsigned count; } shape = {LINE(4), LINE(4), 0, NULL, &cluster, 1};
    int *all = managed_zeros(16), properties[368];
    void *arguments[] = {&(char){1}, &all, &(int){5}};
    OK(hipGetDevicePropertiesR0600(properties, 0));
    int status = hipLaunchKernelExC(&shape, &affine, arguments);
    printf("clusterLaunch %d, status %d, ends %d and %d\n", properties[193], status, all[0], all[15]);
    shape.grid.x = 3;
    CHECK(hipLaunchKernelExC(&shape, &affine, arguments) == InvalidConfiguration);
}

static void devices(void) {
    char properties[1472];
    int value, grid, block;
    OK(hipGetDevicePropertiesR0600(properties, 1));
    printf("%s, waves of %d", properties + 1160, *(int *)(properties + 308));
    OK(hipDeviceGetAttribute(&value, 63, 0));
    printf(", %d compute units", value);
    OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&value, &affine, 256, 0));
    printf(", %d workgroups", value);
    OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&value, &affine, 64, 20000));
    OK(hipOccupancyMaxPotentialBlockSize(&grid, &block, &affine, 0, 600));
    printf(" or %d, best %d of %d\n", value, grid, block);
    CHECK(hipSetDevice(2) == InvalidDevice && hipDeviceGetAttribute(&value, 5000, 0) == InvalidValue);
    CHECK(hipFuncSetAttribute(&affine, 8, 65536) == 0 && hipFuncSetAttribute(&affine, 8, 65537) == InvalidValue);
    CHECK(hipGetDeviceCount(NULL) == InvalidValue);

    int (*found)(void *, int);
    OK(hipGetProcAddress("hipGetDeviceProperties", &found, 600, 0, &value));
    CHECK(value == 0 && found(properties, 0) == 0 && strncmp(properties + 1160, "gfx", 3) == 0);
}

static int read_total(void) {
    int value;
    OK(hipMemcpyFromSymbol(&value, &total, 4, 0, ToHost));
    return value;
}

static void variables(void) {
    CHECK(read_total() == 100 && *visits == 7);
    OK(hipMemcpyToSymbol(&total, &(int){40}, 4, 0, ToDevice));
    OK(hipLaunchKernel(&count, LINE(1), LINE(2), NULL, 0, NULL));
    CHECK(read_total() == 42 && *visits == 9);
    CHECK(hipMemcpyToSymbol(&total, image, 4, 1, ToDevice) == InvalidValue);
    CHECK(hipMemcpyToSymbol(image, image, 4, 0, ToDevice) == InvalidSymbol);

    OK(hipSetDevice(1));
    OK(hipLaunchKernel(&count, LINE(1), LINE(1), NULL, 0, NULL));
    CHECK(read_total() == 101 && *visits == 10);
    OK(hipDeviceReset());
    CHECK(read_total() == 100);
    OK(hipSetDevice(0));
    CHECK(read_total() == 42);
}

static void memory(void) {
    int *device, *pinned, own[8] = {0};
    size_t before, after, all;
    PointerAttributes attributes;
    OK(hipMemGetInfo(&before, &all));
    OK(hipMalloc(&device, 32));
    OK(hipMemGetInfo(&after, &all));
    CHECK(before - after == 32 && hipMalloc(&pinned, -1) == OutOfMemory);
    OK(hipHostMalloc(&pinned, 32, 0));
    OK(hipPointerGetAttributes(&attributes, device + 1));
    CHECK(attributes.type == 2 && attributes.on_device == device + 1 && !attributes.on_host);
    CHECK(hipPointerGetAttributes(&attributes, pinned) == 0 && attributes.type == 1);
    CHECK(hipPointerGetAttributes(&attributes, own) == 0 && attributes.type == 0);

    OK(hipMemsetD32Async(device, 0x10203, 8, NULL));
    OK(hipMemset(device + 7, 0x1ff, 4));
    OK(hipMemcpy(pinned, device, 32, ByAddress));
    CHECK(pinned[6] == 0x10203 && pinned[7] == -1);
    CHECK(hipMemcpy(own, device + 1, 32, ToHost) == InvalidValue && hipMemcpy(own, device, 4, 9) == InvalidDirection);

    CHECK(hipMemcpy(own, device, 4, ToDevice) == 0 && own[0] == 0x10203);

    OK(hipHostRegister(own, sizeof own, 0));
    CHECK(hipHostRegister(own + 7, 8, 0) == AlreadyRegistered && hipFree(own) == InvalidValue);
    OK(launch_affine(own, 8, 1, 5, NULL));
    CHECK(own[7] == 5 && hipHostUnregister(own) == 0 && hipHostUnregister(own) == NotRegistered);

    CHECK(hipFree(device + 1) == InvalidValue && hipFree(device) == 0 && hipFree(device) == InvalidValue);
    CHECK(hipMemcpy(device, own, 4, ToDevice) == InvalidValue && hipFree(NULL) == 0);

    Handle pool;
    OK(hipDeviceGetDefaultMemPool(&pool, 0));
    OK(hipMallocAsync(&device, 100, NULL));
    OK(hipMemPoolGetAttribute(pool, 7, &before));
    OK(hipFreeAsync(device, NULL));
    OK(hipMemPoolGetAttribute(pool, 7, &after));
    CHECK(before == 100 && after == 0);
}

static void pitched_memory(void) {
    Pitched box;
    char host[] = "abcdefgh", seen[19] = "";
    OK(hipMalloc3D(&box, (Extent){3, 3, 2}));
    OK(hipMemset3D(box, '.', (Extent){3, 3, 2}));
    Copy3D copy = {.from.pointer = {host, 2, 2, 2}, .to = {NULL, 1, 1, 0, box}, {2, 2, 2}, ToDevice};
    OK(hipMemcpy3D(&copy));
    OK(hipMemcpy2D(seen, 3, box.address, box.pitch, 3, 6, ToHost));
    CHECK(strcmp(seen, "....ab.cd....ef.gh") == 0);
    CHECK(hipMemcpy2D(seen, 2, box.address, box.pitch, 3, 6, ToHost) == InvalidPitch);
    copy.to.z = 1;
    CHECK(hipMemcpy3D(&copy) == InvalidValue);
    copy.to.z = -1;
    CHECK(hipMemcpy3D(&copy) == InvalidValue);
}

static void virtual_memory(void) {
    size_t granule;
    char *start;
    int seen[4], properties[8] = {1, 0, 1};
    Handle piece;
    OK(hipMemGetAllocationGranularity(&granule, properties, 1));
    OK(hipMemAddressReserve(&start, 3 * granule, 0, NULL, 0));
    OK(hipMemCreate(&piece, granule, properties, 0));
    OK(hipMemMap(start, granule, 0, piece, 0));
    OK(hipMemMap(start + granule, granule, 0, piece, 0));
    CHECK(hipMemMap(start, granule, 0, piece, 0) == InvalidValue);
    CHECK(hipMemMap(start + 3 * granule, granule, 0, piece, 0) == InvalidValue);
    OK(hipMemRelease(piece));
    // Both halves show the same memory, and the launch lies across them.
    OK(launch_affine((int *)(start + granule) - 2, 4, 0, 9, NULL));
    OK(hipMemcpy(seen, start, sizeof seen, ToHost));
    CHECK(seen[1] == 9 && seen[2] == 0);
    OK(hipMemUnmap(start + granule, granule));
    CHECK(hipMemset(start + granule - 2, 0, 4) == InvalidValue);
    OK(hipMemAddressFree(start, 3 * granule));
}

static void modules(void) {
    Handle module, function;
    int *all = managed_zeros(4), *variable;
    size_t size;
    CHECK(hipModuleLoad(&module, "absent") == FileNotFound && hipModuleLoadData(&module, "some text") == InvalidImage);
    OK(hipModuleLoad(&module, image_path));
    OK(hipModuleUnload(module));
    OK(hipModuleLoadData(&module, image));
    CHECK(hipModuleGetFunction(&function, module, "absent") == NotFound);
    OK(hipModuleGetFunction(&function, module, "affine"));
    struct { char factor; int *all; int term; } packed = {2, all, 6};
    size = sizeof packed;
    void *extra[] = {(void *)1, &packed, (void *)2, &size, (void *)3};
    OK(hipModuleLaunchKernel(function, 1, 1, 1, 4, 1, 1, 0, NULL, NULL, extra));
    OK(hipModuleLaunchKernel(function, 1, 1, 1, 4, 1, 1, 0, NULL, (void *[]){&packed.factor, &all, &packed.term}, NULL));
    CHECK(all[3] == 18);

    OK(hipModuleGetFunction(&function, module, "count"));
    OK(hipModuleLaunchKernel(function, 1, 1, 1, 3, 1, 1, 0, NULL, NULL, NULL));
    OK(hipModuleGetGlobal(&variable, &size, module, "visits"));
    CHECK(size == 4 && *variable == 10 && *visits == 7);
    OK(hipModuleUnload(module));
    CHECK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL) == InvalidFunction);
    CHECK(hipModuleUnload(module) == InvalidHandle);
}

static void negate(void *first) { *(int *)first *= -1; }

static void note_status(Handle stream, int status, void *place) { *(int *)place = stream ? status : -1; }

static void *use_own_stream(void *all) {
    Handle stream;
    OK(hipStreamCreate(&stream));
    for (int round = 0; round < 20; round++) OK(launch_affine(all, 4, 1, 1, stream));
    OK(hipStreamDestroy(stream));
    CHECK(hipStreamSynchronize(stream) == InvalidHandle);
    return NULL;
}

static void streams(void) {
    Handle stream, start, stop, untimed;
    int *all = managed_zeros(16), status = -1;
    float time;
    OK(hipStreamCreate(&stream));
    OK(hipEventCreateWithFlags(&start, 0) || hipEventCreateWithFlags(&stop, 0) || hipEventCreateWithFlags(&untimed, 2));
    OK(hipEventRecord(start, stream) || launch_affine(all, 4, 1, 3, stream) || hipLaunchHostFunc(stream, negate, all));
    CHECK(hipEventElapsedTime(&time, start, stop) == InvalidHandle);
    OK(hipEventRecord(stop, stream) || hipEventRecord(untimed, stream) || hipStreamAddCallback(stream, note_status, &status, 0));
    OK(hipStreamSynchronize(stream) || hipEventElapsedTime(&time, start, stop));
    CHECK(all[0] == -3 && status == 0 && time > 0 && hipEventElapsedTime(&time, start, untimed) == InvalidHandle);

    pthread_t threads[4];
    hipGetLastError();
    for (int index = 0; index < 4; index++) pthread_create(&threads[index], NULL, use_own_stream, all + 4 * index);
    for (int index = 0; index < 4; index++) pthread_join(threads[index], NULL);
    CHECK(all[0] == 17 && all[15] == 20 && hipGetLastError() == 0);
}

static void graphs(void) {
    Handle first, second, event, graph, executable, nodes[4], culprit;
    int *all = managed_zeros(4), verdict;
    size_t length = 4;
    OK(hipStreamCreate(&first) || hipStreamCreate(&second) || hipEventCreateWithFlags(&event, 0));
    OK(hipStreamBeginCapture(first, 0) || launch_affine(all, 4, 1, 1, first));
    OK(hipEventRecord(event, first) || hipStreamWaitEvent(second, event, 0) || launch_affine(all, 4, 10, 0, second));
    OK(hipEventRecord(event, second) || hipStreamWaitEvent(first, event, 0) || hipLaunchHostFunc(first, negate, all));
    CHECK(hipStreamSynchronize(second) == CaptureUnsupported);
    OK(hipStreamEndCapture(first, &graph) || hipStreamSynchronize(second) || hipGraphGetNodes(graph, nodes, &length));
    CHECK(length == 3 && all[0] == 0);
    OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
    OK(hipGraphLaunch(executable, first) || hipGraphLaunch(executable, NULL));
    CHECK(all[0] == 90 && all[1] == 110);

    KernelNode kernel;
    OK(hipGraphKernelNodeGetParams(nodes[1], &kernel));
    CHECK(kernel.function == &affine && *(char *)kernel.arguments[0] == 10);
    kernel.arguments = (void *[]){&(char){2}, kernel.arguments[1], kernel.arguments[2]};
    OK(hipGraphKernelNodeSetParams(nodes[1], &kernel) || hipGraphExecUpdate(executable, graph, &culprit, &verdict));
    OK(hipGraphLaunch(executable, first));
    CHECK(all[1] == 222);

    // The edge goes against the order in which the nodes are added.
    OK(hipGraphCreate(&graph, 0));
    kernel.arguments = (void *[]){&(char){2}, &all, &(int){1}};
    OK(hipGraphAddKernelNode(&nodes[0], graph, NULL, 0, &kernel));
    kernel.arguments = (void *[]){&(char){0}, &all, &(int){4}};
    OK(hipGraphAddKernelNode(&nodes[1], graph, NULL, 0, &kernel) || hipGraphAddDependencies(graph, &nodes[1], &nodes[0], 1));
    CHECK(hipGraphExecUpdate(executable, graph, &culprit, &verdict) == UpdateFailure && verdict == 2);
    OK(hipGraphInstantiateWithFlags(&executable, graph, 0) || hipGraphLaunch(executable, first));
    CHECK(all[1] == 9);
    OK(hipGraphAddDependencies(graph, &nodes[0], &nodes[1], 1));
    CHECK(hipGraphInstantiateWithFlags(&executable, graph, 0) == InvalidValue);
}

static void rounding(void) {
    float *place = (float *)managed_zeros(1);
    *place = 1;
    fesetround(FE_DOWNWARD);
    OK(hipLaunchKernel(&divide, LINE(1), LINE(1), (void *[]){&place, &(float){3}}, 0, NULL));
    CHECK(*(int *)place == 0x3eaaaaab && fegetround() == FE_DOWNWARD);
}

static void say_farewell(void) { puts("farewell"); }

static void overrun(void) {
    const char *name;
    atexit(say_farewell);
    managed_zeros(4);
    launch_affine(managed_zeros(7), 8, 1, 1, NULL);
    OK(hipDrvGetErrorName(hipDeviceSynchronize(), &name));
    puts(name);
    OK(hipDeviceReset() || launch_affine(managed_zeros(4), 4, 1, 1, NULL));
}

static void overrun_and_fail(void) {
    overrun();
    exit(42);
}

static void overrun_for_ever(void) {
    for (int *all = managed_zeros(1); *all < 2;) launch_affine(all, 4, 1, 1, NULL);
}

static void unchecked_launch(void) { hipLaunchKernel(&count, LINE(1), LINE(1), NULL, 0, NULL); }

static void texture(void) {
    Handle array;
    for (int round = 0; round < 2; round++) CHECK(hipMallocArray(&array, image, 1, 1, 0) == NotSupported);
}

#define SCENE(scene) if (strcmp(words[1], #scene) == 0) scene(); else

int main(int word_count, char **words) {
    CHECK(word_count == 3 && fread(image, 1, sizeof image, fopen(image_path = words[2], "rb")) > 0);
    static struct { unsigned magic, version; const void *image, *unused; } wrapper = {0x48495046, 1, image, NULL};
    Handle binary = __hipRegisterFatBinary(&wrapper);
    __hipRegisterFunction(binary, &affine, "affine", "affine");
    __hipRegisterFunction(binary, &count, "count", "count");
    __hipRegisterFunction(binary, &divide, "divide", "divide");
    __hipRegisterVar(binary, &total, "total", "total");
    __hipRegisterManagedVar(binary, &visits, &(int){7}, "visits", 4, 4);

    SCENE(launches) SCENE(devices) SCENE(variables) SCENE(memory) SCENE(pitched_memory) SCENE(virtual_memory) SCENE(modules)
    SCENE(streams) SCENE(graphs) SCENE(rounding) SCENE(overrun) SCENE(overrun_and_fail) SCENE(overrun_for_ever)
    SCENE(unchecked_launch) SCENE(texture) SCENE(clusters) return 98;
    __hipUnregisterFatBinary(binary);
}
