import numpy
import pytest

import wavelift

triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")
libdevice = pytest.importorskip("triton.language.extra.libdevice")
adapter = pytest.importorskip("wavelift.triton")
GPUTarget = pytest.importorskip("triton.backends.compiler").GPUTarget


@triton.jit
def softmax(out, values, count, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    places = tl.program_id(0) * count + columns
    row = tl.load(values + places, mask=columns < count, other=float("-inf"))
    powers = tl.exp(row - tl.max(row, 0))
    tl.store(out + places, powers / tl.sum(powers, 0), mask=columns < count)


@triton.jit
def angles(values):
    places = values + tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(places, libdevice.asin(libdevice.asin(tl.load(places) / tl.num_programs(0))))


@triton.jit
def squares(values):
    places = values + tl.arange(0, 1024)
    tl.store(places, tl.load(places) * tl.load(places))


@pytest.fixture(autouse=True)
def fresh(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    yield
    triton.knobs.runtime.add_stages_inspection_hook = None


def build(arch="gfx942", wave_size=64):
    signature = {"out": "*fp32", "values": "*fp32", "count": "i32", "BLOCK": "constexpr"}
    source = triton.compiler.ASTSource(softmax, signature, {"BLOCK": 512})
    return triton.compile(source, target=GPUTarget("hip", arch, wave_size))


def build_in_place(kernel):
    source = triton.compiler.ASTSource(kernel, {"values": "*fp32"}, attrs={(0,): [["tt.divisibility", 16]]})
    return triton.compile(source, target=GPUTarget("hip", "gfx942", 64))


def is_ours(kernel):
    return kernel.asm["amdgcn"].startswith("; Compiled by wavelift")


def is_optimised(kernel):
    return "amdgpu-no-hostcall-ptr" in kernel.asm["llir"]


@pytest.mark.parametrize("llvm_optimiser", [False, True])
@pytest.mark.parametrize(("arch", "wave_size"), [("gfx942", 64), ("gfx1100", 32)])
def test_a_kernel_agrees_with_numpy(arch, wave_size, llvm_optimiser):
    adapter.enable(strict=True, llvm_optimiser=llvm_optimiser)
    kernel = build(arch, wave_size)
    values = numpy.random.default_rng(0).normal(size=(3, 300)).astype(numpy.float32)
    out, block = numpy.zeros_like(values), kernel.metadata.num_warps * wave_size
    wavelift.run(kernel.asm["hsaco"], 3, block, out, values, numpy.int32(300), None, None, lds=kernel.metadata.shared)
    assert is_ours(kernel) and kernel.metadata.name == "softmax"
    numpy.testing.assert_allclose(out, numpy.exp(values) / numpy.exp(values).sum(1, keepdims=True), rtol=1e-5)


def test_the_cache_tells_the_back_ends_apart():
    assert not is_ours(build())
    adapter.enable()
    assert is_ours(build()) and not is_optimised(build())
    adapter.enable(llvm_optimiser=True)
    assert is_ours(build()) and is_optimised(build())
    adapter.disable()
    assert not is_ours(build()) and is_optimised(build())


def test_a_device_library_is_inlined_and_asks_nothing_of_the_runtime():
    adapter.enable(strict=True)
    kernel = build_in_place(angles)
    assert "@__ocml_asin_f32" in kernel.asm["llir"]
    assert "s_swappc" not in kernel.asm["amdgcn"] and "hidden_hostcall_buffer" not in kernel.asm["amdgcn"]
    values = numpy.linspace(-1, 1, 512, dtype=numpy.float32)
    wanted = numpy.arcsin(numpy.arcsin(values / 2))
    wavelift.run(kernel.asm["hsaco"], 2, 256, values, None, None)
    numpy.testing.assert_allclose(values, wanted, rtol=1e-5)


def test_the_last_tidying_is_left_out_and_would_change_no_code(monkeypatch, capfd):
    monkeypatch.setenv("MLIR_ENABLE_TIMING", "1")
    monkeypatch.setenv("TRITON_ALWAYS_COMPILE", "1")
    adapter.enable(strict=True)
    code, rounds = build().asm["hsaco"], capfd.readouterr().err.count("SymbolDCE")
    monkeypatch.setattr("wavelift.triton._optimiser._TIDYING", ())
    assert build().asm["hsaco"] == code and capfd.readouterr().err.count("SymbolDCE") == rounds + 1


def test_the_knob_against_packed_floats_is_obeyed(monkeypatch):
    adapter.enable(strict=True)
    assert "v_pk_mul_f32" in build_in_place(squares).asm["amdgcn"]
    monkeypatch.setenv("AMDGCN_SCALARIZE_PACKED_FOPS", "1")
    assert "v_pk_" not in build_in_place(squares).asm["amdgcn"] and is_ours(build("gfx1100", 32))


def test_an_earlier_hook_runs_and_a_refused_kernel_goes_to_triton():
    def earlier(backend=None, stages=None, *_):
        if stages is None:
            return "earlier", "0"
        make_ir = stages["llir"]
        # LLVM passes over this, and wavelift does not know it.
        stages["llir"] = lambda *arguments: make_ir(*arguments) + '\nmodule asm ".subsection 0"\n'

    triton.knobs.runtime.add_stages_inspection_hook = earlier
    without_wavelift = build().asm["hsaco"]
    adapter.enable(strict=True)
    with pytest.raises(wavelift.Error):
        build()
    adapter.enable()
    with pytest.warns(UserWarning, match="own back end"):
        assert build().asm["hsaco"] == without_wavelift


def test_only_an_edited_listing_is_assembled(monkeypatch):
    def edit(backend=None, stages=None, *_):
        if stages is None:
            return "edit", "0"
        make_listing = stages["amdgcn"]
        stages["amdgcn"] = lambda *arguments: make_listing(*arguments).replace("s_endpgm", "s_sleep 37\ns_endpgm")

    with monkeypatch.context() as patch:
        patch.delattr(wavelift, "assemble")
        adapter.enable(strict=True)
        assert "s_sleep 37" not in wavelift.disassemble(build().asm["hsaco"])
    triton.knobs.runtime.add_stages_inspection_hook = edit
    adapter.enable(strict=True)
    assert "s_sleep 37" in wavelift.disassemble(build().asm["hsaco"])


def test_the_sanitiser_changes_the_key(monkeypatch):
    adapter.enable()
    hook = triton.knobs.runtime.add_stages_inspection_hook
    plain = hook()
    monkeypatch.setenv("TRITON_ENABLE_ASAN", "1")
    assert hook() != plain


def test_a_triton_that_keeps_hooks_out_of_its_keys_is_refused(monkeypatch):
    monkeypatch.setattr(adapter, "triton_version", "3.6.0+git1234")
    with pytest.raises(RuntimeError, match="cache"):
        adapter.enable()
