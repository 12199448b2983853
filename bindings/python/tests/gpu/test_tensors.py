"""Kernels for the tensor data mover and the clusters of CDNA5. Like its neighbour, it knows nothing of the simulator."""

import pytest

torch = pytest.importorskip("torch")
if not torch.cuda.is_available() or torch.cuda.get_device_capability() != (12, 5):
    pytest.skip("there is no GPU with a tensor data mover", allow_module_level=True)

import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.amd.gfx1250 import TensorDescriptor
from triton.experimental.gluon.language.amd.gfx1250 import tdm


@gluon.jit
def double(out, tiles):
    layout: gl.constexpr = gl.BlockedLayout([1, 4], [4, 8], [4, 1], [1, 0])
    tile = gl.allocate_shared_memory(tiles.dtype, tiles.block_shape, tiles.layout)
    tdm.async_load(tiles, [gl.program_id(0) * 16, 0], tile)
    tdm.async_wait(0)
    rows = gl.program_id(0) * 16 + gl.arange(0, 16, gl.SliceLayout(1, layout))
    gl.store(out + rows[:, None] * 32 + gl.arange(0, 32, gl.SliceLayout(0, layout))[None, :], tile.load(layout) * 2)


def test_tiles_are_padded_in_lds_and_are_zero_beyond_their_tensor():
    values, out = torch.randn(40, 40, device="cuda")[:25, :24], torch.empty(32, 32, device="cuda")
    padded = gl.PaddedSharedLayout.with_identity_for([[32, 4]], [16, 32], [1, 0])
    double[(2,)](out, TensorDescriptor.from_tensor(values, [16, 32], padded))
    torch.testing.assert_close(out, torch.nn.functional.pad(values * 2, (0, 8, 0, 7)))


def test_a_program_of_two_workgroups():
    @triton.jit
    def number(out):
        places = tl.program_id(0) * 256 + tl.arange(0, 256)
        tl.store(out + places, places)

    out = torch.zeros(768, dtype=torch.int32, device="cuda")
    number[(3,)](out, num_ctas=2)
    assert out.tolist() == [*range(768)]
