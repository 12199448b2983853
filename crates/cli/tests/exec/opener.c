// Opens the library that its argument names, and prints how many devices that has.

#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **words) {
    for (int round = 0; round < 2; round++) {
        void *library = dlopen(words[count - 1], RTLD_NOW);
        int (*count_devices)(int *) = dlsym(library, "hipGetDeviceCount"), devices = 0;
        count_devices(&devices);
        printf("%d\n", devices);
        dlclose(library);
    }
}
