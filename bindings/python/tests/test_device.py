import array
import gc
import signal
import threading
import weakref

import numpy
import pytest

import wavelift

SOURCE = """
@total = protected addrspace(1) global i32 0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @begin, ptr null }]

define internal void @begin() {
  store i32 40, ptr addrspace(1) @total
  ret void
}

define amdgpu_kernel void @add(ptr addrspace(1) %values) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i32, ptr addrspace(1) %values, i32 %id
  %old = load i32, ptr addrspace(1) %place
  %amount = load volatile i32, ptr addrspace(1) @total
  %new = add i32 %old, %amount
  store i32 %new, ptr addrspace(1) %place
  ret void
}

define amdgpu_kernel void @follow(ptr addrspace(1) %table) {
  %place = load ptr addrspace(1), ptr addrspace(1) %table
  store i32 7, ptr addrspace(1) %place
  ret void
}

define amdgpu_kernel void @wait(ptr addrspace(1) %flags) {
  store atomic i32 1, ptr addrspace(1) %flags seq_cst, align 4
  %go = getelementptr i32, ptr addrspace(1) %flags, i32 1
  br label %loop
loop:
  %flag = load atomic i32, ptr addrspace(1) %go seq_cst, align 4
  %again = icmp eq i32 %flag, 0
  br i1 %again, label %loop, label %end
end:
  ret void
}

define amdgpu_kernel void @trap() {
  call void @llvm.trap()
  unreachable
}"""
CODE = wavelift.compile(SOURCE, "gfx1100")


@pytest.fixture
def module():
    return wavelift.Device().load(CODE)


def test_memory_and_variables_last(module):
    memory, total = module.device.allocate(16), module.variables["total"]
    assert total.read(numpy.int32) == 40
    module.run(1, 4, memory, kernel="add")
    total.write(numpy.int32(2))
    module.run(1, 2, memory[8:], kernel="add")
    assert memory.read(numpy.int32).tolist() == [40, 40, 42, 42]
    assert module.device.memory_at(memory.address + 12).read(numpy.int32).tolist() == [42]


@pytest.mark.parametrize("kind", ["numpy", "bytearray", "array", "torch"])
def test_host_memory_changes_in_place(module, kind):
    host = {
        "numpy": lambda: numpy.zeros(2, numpy.int32),
        "bytearray": lambda: bytearray(8),
        "array": lambda: array.array("i", [0, 0]),
        "torch": lambda: pytest.importorskip("torch").zeros(4).bfloat16(),
    }[kind]()
    module.run(1, 2, host, kernel="add")
    with module.device.map(host) as mapped:
        module.run(1, 1, numpy.array([mapped.address + 4]), kernel="follow")
        assert mapped.read(numpy.int32).tolist() == [40, 7]
    with pytest.raises(wavelift.Fault):
        module.run(1, 1, numpy.array([mapped.address]), kernel="follow")


def test_a_mapped_object_can_neither_die_nor_move(module):
    host, growing = numpy.zeros(1, numpy.int32), bytearray(4)
    reference, mapped = weakref.ref(host), module.device.map(host)
    module.device.map(growing)
    del host
    gc.collect()
    with pytest.raises(BufferError):
        growing.extend(bytes(1000))
    assert reference() is not None
    mapped.free()
    assert reference() is None


def test_a_running_launch_lets_go_of_the_interpreter_and_keeps_what_is_unmapped(module):
    flags = numpy.zeros(2, numpy.int32)
    host = numpy.zeros(1)
    reference, mapped = weakref.ref(host), module.device.map(host)
    del host
    thread = threading.Thread(target=lambda: module.run(1, 1, flags, kernel="wait"))
    thread.start()
    while thread.is_alive() and not flags[0]:
        pass
    mapped.free()
    was_kept, flags[1] = reference() is not None, 1
    thread.join()
    assert was_kept and reference() is None


def test_ctrl_c_ends_a_launch_and_the_device_lives_on(module, request):
    # A shell's background jobs begin with the signal ignored.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, earlier))
    flags = numpy.zeros(2, numpy.int32)

    def interrupt():
        while not flags[0]:
            pass
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        module.run(1, 1, flags, kernel="wait", max_steps=2**60)
    module.run(1, 2, flags, kernel="add")
    assert flags.tolist() == [41, 40]


def test_faults_name_their_memory(module):
    with pytest.raises(wavelift.Fault, match=r"past the end of `rows` \(4 bytes\)"):
        module.run(1, 2, module.device.allocate(4, name="rows"), kernel="add")
    with pytest.raises(wavelift.Fault, match="past the end of argument 0 `values`"):
        module.run(1, 2, bytearray(4), kernel="add")
    with pytest.raises(wavelift.Fault, match="argument 0 `values`"):
        module.run(1, 1, memoryview(bytes(4)), kernel="add")
    with pytest.raises(wavelift.Trap):
        module.run(1, 1, kernel="trap")
    with pytest.warns(wavelift.KernelWarning, match="past the end") as caught:
        module.run(1, 2, bytearray(4), kernel="add", keep_going=True)
    assert caught[0].filename == __file__


def test_misuse_is_refused(module):
    memory = module.device.allocate(8)
    part = memory[4:]
    with pytest.raises(ValueError, match="do not fit"):
        part.write(bytes(5))
    with pytest.raises(ValueError, match="only the whole"):
        part.free()
    with pytest.raises(ValueError, match="another device"):
        wavelift.Device().load(CODE).run(1, 1, memory, kernel="add")
    with pytest.raises(ValueError, match="name the kernel"):
        module.run(1, 1, memory)
    with pytest.raises(TypeError, match="no option 'step'"):
        module.run(1, 1, memory, kernel="add", step=1)
    with pytest.raises(ValueError, match="the grid takes numbers from 0"):
        module.run((1, -1), 1, memory, kernel="add")
    with pytest.raises(ValueError, match="contiguous"):
        module.device.map(numpy.zeros(4)[::2])
    memory.free()
    for use in [memory.free, part.read, lambda: module.run(1, 1, part, kernel="add")]:
        with pytest.raises(ValueError, match="has been freed"):
            use()
    module.unload()
    with pytest.raises(wavelift.Error):
        module.run(1, 1, kernel="trap")


def test_the_options_and_counts_of_run(capsys):
    values = numpy.zeros(8, numpy.int32)
    statistics = wavelift.run(CODE, 1, 8, values, kernel="add", stats=True, trace=True, threads=1)
    assert len(capsys.readouterr().out.splitlines()) == statistics.instructions
    assert (statistics.counts["global bytes stored"], statistics.lane_utilisation) == (32, 0.25)
    assert "lane utilisation" in str(statistics) and values.tolist() == [40] * 8
    with pytest.raises(wavelift.Fault, match="after 100 instructions"):
        wavelift.run(CODE, 1, 1, numpy.zeros(2, numpy.int32), kernel="wait", max_steps=100)


def test_an_exception_from_the_output_ends_the_launch(monkeypatch, tmp_path):
    with open(tmp_path / "closed", "w") as closed:
        monkeypatch.setattr("sys.stdout", closed)
    with pytest.raises(ValueError, match="closed file"):
        wavelift.run(CODE, 1, 1, numpy.zeros(2, numpy.int32), kernel="wait", trace=wavelift.Wave(0, 0))


def test_info(module):
    kernel = {kernel.name: kernel for kernel in wavelift.info(CODE)}["add"]
    assert kernel == module.kernels["add"] and (kernel.target, kernel.wave_size) == ("gfx1100", 32)
    assert kernel.arguments[0] == wavelift.Argument("values", None, "global_buffer", False, 0, 8)
    assert {kernel.occupancy.limit for kernel in wavelift.info(CODE, block=32, lds=65536)} == {"LDS"}
