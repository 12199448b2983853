// Linked against a HIP library, this spoils the first bit of the first copy to the host after each kernel.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>

static int has_run;

int hipDeviceSynchronize(void) {
    has_run = 1;
    return 0;
}

int hipMemcpy(char *to, const char *from, size_t bytes, int direction) {
    int (*copy)(char *, const char *, size_t, int) = dlsym(RTLD_NEXT, "hipMemcpy");
    int status = copy(to, from, bytes, direction);
    if (has_run) *to ^= 1;
    has_run = 0;
    return status;
}
