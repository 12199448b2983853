"""A suite as one would write it for a GPU. It knows nothing of the simulator, and runs with `pytest --wavelift=CPU`."""

from collections import namedtuple

import pytest

torch = pytest.importorskip("torch")
if not torch.cuda.is_available():
    pytest.skip("there is no GPU", allow_module_level=True)

import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def scale(out, values, factor, count, BLOCK: tl.constexpr):
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + places, tl.load(values + places, places < count) * factor, places < count)


def scaled(values, factor):
    assert values.is_cuda and values.device.type == "cuda"
    out = torch.empty(values.shape, dtype=values.dtype, device=values.device)
    with torch.cuda.device(values.device):
        scale[(triton.cdiv(values.numel(), 64),)](out, values.contiguous(), factor, values.numel(), 64)
    return out


@pytest.mark.parametrize("count", [0, 100])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_grid_covers_a_tensor(dtype, count):
    values = torch.randn(count, dtype=dtype, device="cuda", generator=torch.Generator("cuda").manual_seed(1))
    torch.testing.assert_close(scaled(values, 1.5), values * 1.5)


def test_views_of_one_tensor():
    values = torch.arange(12.0, device="cuda")
    scale[(1,)](values[8:], values[1:5], 2.0, 4, 64)
    assert values.tolist() == [0, 1, 2, 3, 4, 5, 6, 7, 2, 4, 6, 8]


@pytest.mark.parametrize("move", [lambda x: x.cuda(), lambda x: x.to("cuda"), lambda x: torch.as_tensor(x, device=0)])
def test_a_move_copies_only_between_the_host_and_the_gpu(move):
    for host in [torch.ones(4) + 0, torch.from_numpy(torch.ones(4).numpy())]:
        values = move(host)
        before = values.cpu()
        assert move(values) is values and not host.is_cuda and before.device == torch.device("cpu")
        scale[(1,)](values, values, 2.0, 4, 64)
        assert (host.tolist(), before.tolist(), values.tolist()) == ([1] * 4, [1] * 4, [2] * 4)


def test_modules_and_the_default_device():
    assert torch.nn.Linear(2, 2).to("cuda").weight.is_cuda and not torch.nn.Linear(2, 2).weight.is_cuda
    with torch.device("cuda"):
        assert scaled(torch.ones(2), 3.0).tolist() == [3, 3]


def test_autocast_and_loading(tmp_path):
    torch.save(torch.ones(2, 2), tmp_path / "ones")
    ones = torch.load(tmp_path / "ones", map_location="cuda")
    with torch.autocast("cuda", torch.bfloat16):
        assert scaled(ones @ ones, 1.5).dtype == torch.bfloat16


def test_a_backward_pass_launches_kernels():
    class Triple(torch.autograd.Function):
        forward = backward = staticmethod(lambda _, values: scaled(values, 3.0))

    values = torch.ones(4, device="cuda", requires_grad=True)
    Triple.apply(values).sum().backward()
    torch.testing.assert_close(values.grad, torch.full((4,), 3.0, device="cuda"))


def test_pointers_held_in_a_tensor():
    @triton.jit
    def gather(out, table):
        row = tl.load(table + tl.program_id(0)).to(tl.pointer_type(tl.float32))
        tl.store(out + tl.program_id(0), tl.sum(tl.load(row + tl.arange(0, 4))))

    rows = [torch.full((4,), float(index), device="cuda") for index in range(3)]
    out = torch.empty(3, device="cuda")
    gather[(3,)](out, torch.tensor([row.data_ptr() for row in rows], device="cuda"))
    assert out.tolist() == [0, 4, 8]


def test_tuples_and_scalars_of_each_size():
    @triton.jit
    def spread(nested, half: tl.float16, brain: tl.bfloat16, double: tl.float64, byte: tl.int8, flag, long):
        values = (nested.numbers[0], nested.numbers[1], half, brain, double, byte, flag, long)
        for index in tl.static_range(8):
            tl.store(nested.out + index, values[index])

    out = torch.zeros(8, dtype=torch.float64, device="cuda")
    spread[(1,)](namedtuple("Nested", "numbers out")((1, -7), out), 0.5, 2.5, 0.1, -3, True, 2**40)
    assert out.tolist() == [1, -7, 0.5, 2.5, 0.1, -3, 1, 2**40]


def test_a_tuned_product_through_descriptors():
    @triton.autotune([triton.Config({}, num_warps=warps) for warps in (1, 2)], key=[], reset_to_zero=["out"])
    @triton.jit
    def product(out, left, right):
        places = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)
        tl.store(out + places, tl.load(out + places) + tl.dot(left.load([0, 0]), right.load([0, 0])))

    left, right = (torch.randint(8, shape, device="cuda").half() for shape in [(16, 8), (8, 16)])
    out = torch.zeros(16, 16, device="cuda")
    product[(1,)](out, *(TensorDescriptor.from_tensor(side, [16, 16]) for side in (left, right)))
    torch.testing.assert_close(out, left.float() @ right.float())


def test_the_programs_of_a_cooperative_grid_wait_for_one_another():
    @triton.jit
    def rotate(out, shared, arrived):
        own, count = tl.program_id(0), tl.num_programs(0)
        tl.store(shared + own, own)
        tl.atomic_add(arrived, 1)
        while tl.atomic_add(arrived, 0) < count:
            pass
        tl.store(out + own, tl.load(shared + (own + 1) % count, volatile=True))

    count = torch.cuda.get_device_properties(0).multi_processor_count
    out, shared, arrived = torch.zeros(3, count, dtype=torch.int32, device="cuda")
    rotate[(count,)](out, shared, arrived, num_warps=1, launch_cooperative_grid=True)
    assert out.tolist() == [*range(1, count), 0]


def test_printing_and_a_failed_assertion(capsys):
    @triton.jit(debug=True)
    def positive(values):
        value = tl.load(values + tl.arange(0, 2))
        tl.device_print("value", value)
        tl.device_assert(value > 0, "it must be positive")

    positive[(1,)](torch.tensor([3, 4], device="cuda"), num_warps=1)
    torch.cuda.synchronize()
    assert {"pid (0, 0, 0) idx (0) value: 3", "pid (0, 0, 0) idx (1) value: 4"} == {
        *capsys.readouterr().out.splitlines()
    }
    with pytest.raises(RuntimeError, match="device-side assert"):
        positive[(1,)](torch.tensor([3, -4], device="cuda"), num_warps=1)
        torch.cuda.synchronize()
    assert "it must be positive" in "".join(capsys.readouterr())
