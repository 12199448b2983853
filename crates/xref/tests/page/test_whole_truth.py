"""The page says all that is true, and nothing else."""

import os
import re
import subprocess

import pytest
from conftest import INPUTS
from parts import entries, name, row, row_with, search
from playwright.sync_api import expect


def test_a_wait_lists_all_that_it_ends(explore, tmp_path):
    halves = "".join(f"ds_load_u16_d16 v{at}, v0\nds_load_u16_d16_hi v{at}, v0\n" for at in range(1, 14))
    stores = "ds_store_b32 v0, v20\nglobal_store_b32 v0, v20, s[0:1]\n"
    waits = "s_waitcnt lgkmcnt(0)\ns_waitcnt_vscnt null, 0\ns_barrier\ns_endpgm\n"
    (tmp_path / "waits.s").write_text(f"{halves}s_waitcnt lgkmcnt(4)\n{stores}{waits}")
    page = explore(tmp_path / "waits.s", mcpu="gfx1100")
    for wait, accesses in (27, range(1, 23)), (30, [23, 24, 25, 26, 28]), (31, [29]):
        row(page, "assembly", wait).locator(".number").click()
        expect(entries(page, "Waits for")).to_have_text([re.compile(f"^waits.s:{line} ") for line in accesses])


def test_a_call_marks_what_was_inlined_there(explore):
    page = explore("inlined.cl", "inlined.ll")
    row_with(page, "source", "twice(first)").locator(".number").click()
    expect(page.locator("#ir .marked")).to_have_text([re.compile("fadd")])
    expect(page.locator("#assembly .marked", has_text="v_add_f32")).to_have_count(1)
    row_with(page, "assembly", "v_add_f32").locator(".number").click()
    expect(page.locator("#source .marked")).to_contain_text(["value + value", "twice(first)"])
    row_with(page, "assembly", "s_barrier").locator(".number").click()
    expect(page.locator("#source .marked")).to_have_text([re.compile("barrier")])
    expect(page.locator("#ir .marked")).to_contain_text(["llvm.amdgcn.s.barrier", "call void @barrier"])


@pytest.mark.parametrize(("kind", "ending"), [("hsaco", "hsaco"), ("asm", "s")])
def test_compiled_code_brings_its_calls_along(explore, tmp_path, kind, ending):
    code = tmp_path / f"inlined.{ending}"
    command = [os.environ["WAVELIFT"], "compile", "inlined.ll", "--mcpu", "gfx942", "--emit", kind, "-o", code]
    subprocess.run(command, cwd=INPUTS, check=True)
    page = explore("inlined.cl", code)
    row_with(page, "source", "twice(first)").locator(".number").click()
    expect(page.locator("#assembly .marked", has_text="v_add_f32")).to_have_count(1)


def test_both_halves_of_a_pair_have_their_ir(explore, tmp_path):
    (tmp_path / "pair.ll").write_text("""define { float, float } @f(float %a, float %b) {
        %sum = fadd float %a, %a
        %product = fmul float %b, %b
        %first = insertvalue { float, float } poison, float %sum, 0
        %both = insertvalue { float, float } %first, float %product, 1
        ret { float, float } %both
    }""")
    page = explore(tmp_path / "pair.ll", mcpu="gfx1100")
    row_with(page, "assembly", "v_dual").locator(".number").click()
    expect(page.locator("#ir .marked")).to_contain_text(["fadd", "fmul"])
    for operation in "fadd", "fmul":
        row_with(page, "ir", operation).locator(".number").click()
        expect(page.locator("#assembly .marked", has_text="v_dual")).to_have_count(1)


def test_a_spill_marks_the_ir_of_its_value(explore, tmp_path):
    clobbers = ",".join(f"~{{v{number}}}" for number in range(256))
    (tmp_path / "spill.ll").write_text(f"""define amdgpu_kernel void @k(ptr addrspace(1) %p) {{
        %loaded = load volatile float, ptr addrspace(1) %p
        %kept = fmul float %loaded, %loaded
        store volatile float %kept, ptr addrspace(1) %p
        call void asm sideeffect "s_nop 1", "{clobbers}"()
        store float %kept, ptr addrspace(1) %p
        ret void
    }}""")
    page = explore(tmp_path / "spill.ll", mcpu="gfx1100")
    row_with(page, "assembly", "scratch_store").locator(".number").click()
    expect(page.locator("#ir .marked")).to_have_text([re.compile("%kept = fmul")])


def test_a_search_knows_classes(explore):
    page = explore("shapes.hpp", "shapes.hip")
    search(page, "refs:Tally::count")
    expect(entries(page, "refs:Tally::count")).to_contain_text(["shapes.hip:21", "shapes.hpp:23"])
    expect(entries(page, "refs:Tally::count")).to_have_count(2)
    search(page, "refs:Tally<T>::count")
    expect(entries(page, "refs:Tally<T>::count")).to_have_count(2)
    search(page, "defs:geometry::Disc::area")
    expect(entries(page, "defs:geometry")).to_have_text([re.compile("^shapes.hip:5"), re.compile("^shapes.hpp:18")])


def test_a_search_knows_mnemonics_and_unused_registers(explore):
    page = explore("scale.ll")
    search(page, "v_mul_f32")
    expect(entries(page, "v_mul_f32")).to_have_text([re.compile("v_mul_f32_e32")])
    search(page, "refs:v99")
    expect(page.locator("#details")).to_contain_text("No instruction uses v99.")


def test_the_peak_of_both_files_may_lie_where_no_agpr_is_live(explore, tmp_path):
    moves = "v_accvgpr_write_b32 a0, 0\nv_accvgpr_read_b32 v0, a0\n"
    (tmp_path / "both.s").write_text(f"{moves}ds_read_b96 v[2:4], v0\nds_write_b96 v0, v[2:4]\ns_endpgm\n")
    expect(explore(tmp_path / "both.s").locator("#peaks .accumulator")).to_contain_text("peak at 4, line 4")


def test_an_argument_of_a_prototype_leads_to_that_of_the_definition(explore):
    page = explore("shapes.hpp", "shapes.hip")
    page.get_by_label("Source file").select_option(label="shapes.hpp")
    name(page, "source", 28, "value").click()
    expect(page.locator(".chosen")).to_contain_text("float halve(double value) {")
    expect(entries(page, "Declarations")).to_contain_text(["shapes.hpp:28"])


@pytest.mark.parametrize(
    ("query", "problem", "meant"),
    [
        ("ref:halve", "starts with defs: or refs:", "refs:halve"),
        ("refs: halve", "No blank may follow refs:", "refs:halve"),
        ("refs:havle", "Nothing is called havle", "refs:halve"),
        ("refs:Disc::convert", "No convert belongs to Disc", "refs:geometry::convert"),
        ("refs:index in:mesure", "no function called mesure", "refs:index in:measure"),
        ("refs:index pth:hip", "pth:hip is no filter", "refs:index path:hip"),
        ("defs:threadIdx", "not defined in these files", "refs:threadIdx"),
    ],
)
def test_a_mistyped_query_says_what_is_wrong(explore, query, problem, meant):
    page = explore("shapes.hpp", "shapes.hip")
    search(page, query)
    expect(page.locator("#details")).to_contain_text(problem)
    entries(page, "Did you mean").first.click()
    expect(entries(page, meant).first).to_be_visible()
