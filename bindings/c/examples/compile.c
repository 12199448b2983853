/* Compiles a kernel, checks it and prints its listing. The one argument is the processor. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "wavelift.h"

static const char IR[] = "define amdgpu_kernel void @answer(ptr addrspace(1) %out) {\n"
                         "  store i32 42, ptr addrspace(1) %out\n"
                         "  ret void\n"
                         "}\n";

static WaveliftResult *require(WaveliftResult *result) {
    fputs(wavelift_messages(result), stderr);
    if (wavelift_failed(result))
        exit(EXIT_FAILURE);
    return result;
}

int main(int argc, char **argv) {
    WaveliftResult *code = require(wavelift_compile(IR, strlen(IR), argc > 1 ? argv[1] : "gfx1100", NULL, 0));
    wavelift_free(require(wavelift_check(wavelift_output(code), wavelift_output_size(code))));

    WaveliftResult *listing = require(wavelift_disassemble(wavelift_output(code), wavelift_output_size(code)));
    printf("; wavelift %s made %zu bytes\n", wavelift_version(), wavelift_output_size(code));
    fputs(wavelift_output(listing), stdout);

    wavelift_free(listing);
    wavelift_free(code);
    return EXIT_SUCCESS;
}
