import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wavelift

KEYS = {
    "triton": "adapter.enable(); print(adapter.knobs.runtime.add_stages_inspection_hook())",
    "tinygrad": "print(adapter.WaveliftCompiler('gfx1100').cachekey)",
}
ADAPTERS = {"triton": "triton/_stages.py", "tinygrad": "tinygrad.py"}


@pytest.mark.parametrize("client", KEYS)
def test_another_build_of_the_same_version_has_another_key(client, tmp_path):
    pytest.importorskip(client)
    package = Path(shutil.copytree(Path(wavelift.__file__).parent, tmp_path / "wavelift"))

    def key():
        command = [sys.executable, "-Pc", f"import wavelift.{client} as adapter; {KEYS[client]}"]
        return subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(tmp_path)})

    keys = [key()]
    assert key() == keys[0]
    for name in [Path(wavelift._native.__file__).name, ADAPTERS[client]]:
        with open(package / name, "ab") as file:
            file.write(b"\n")
        keys.append(key())
    assert len(set(keys)) == 3


def test_another_build_of_the_c_library_has_another_revision(tmp_path):
    built = Path(__file__).parents[3] / "target/debug/libwavelift_c.so"
    if not built.exists():
        pytest.skip("the C library is not built")

    def revision(name, appended):
        (tmp_path / name).write_bytes(built.read_bytes() + appended)
        function = ctypes.CDLL(str(tmp_path / name)).triton_amdgpu_revision
        function.restype = ctypes.c_char_p
        return function()

    assert revision("first.so", b"") == revision("same.so", b"") != revision("other.so", b"\n")
