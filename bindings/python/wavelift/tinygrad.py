"""Makes tinygrad's LLVM renderer for AMD GPUs compile through wavelift, so that it needs no libLLVM."""

from tinygrad.device import CompileError, Compiler
from tinygrad.runtime.support import compiler_llvm

import wavelift
from wavelift._build import FINGERPRINT


class WaveliftCompiler(Compiler):  # type: ignore[misc]
    """Stands in for tinygrad's `AMDLLVMCompiler`."""

    def __init__(self, arch: str) -> None:
        self.arch = arch
        super().__init__(f"compile_wavelift_{FINGERPRINT}_{arch}")

    def compile(self, src: str) -> bytes:
        try:
            return wavelift.compile(src, self.arch, features="+cumode", triple="amdgcn-amd-amdhsa", name="<tinygrad>")
        except wavelift.Error as error:
            raise CompileError(str(error)) from error

    def disassemble(self, lib: bytes) -> None:
        print(wavelift.disassemble(lib, annotate=True))


def enable() -> None:
    """Call it before the AMD device is opened, and choose the LLVM renderer with `DEV=AMD:LLVM`."""
    compiler_llvm.AMDLLVMCompiler = WaveliftCompiler
