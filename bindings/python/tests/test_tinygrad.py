import os
import subprocess
import sys

import pytest

pytest.importorskip("tinygrad")

# tinygrad's null device compiles without running, so the kernel that it would launch runs on the simulator.
PROGRAM = """
import numpy, tinygrad, wavelift, wavelift.tinygrad as adapter

compiled, compile = [], adapter.WaveliftCompiler.compile
adapter.WaveliftCompiler.compile = lambda *arguments: compiled.append(compile(*arguments)) or compiled[-1]
adapter.enable()
(tinygrad.Tensor.empty(4, 3) * 2).sum(1).realize()
(code,) = compiled
values, sums = numpy.arange(12, dtype=numpy.float32), numpy.zeros(4, numpy.float32)
wavelift.run(code, 4, 1, sums, values)
print(*sums)
"""


def test_a_kernel_of_tinygrad_gives_its_sums():
    settings = {"DEV": "NULL:AMDLLVM:gfx1100", "PARALLEL": "0", "CACHELEVEL": "0", "NOOPT": "1"}
    printed = subprocess.check_output([sys.executable, "-Pc", PROGRAM], env=os.environ | settings, text=True)
    assert printed.split() == ["6.0", "24.0", "42.0", "60.0"]
