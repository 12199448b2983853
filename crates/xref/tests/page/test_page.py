"""The page as a user meets it."""

import re

import pytest
from parts import entries, name, row
from playwright.sync_api import expect


@pytest.fixture
def header(explore):
    page = explore("shapes.hpp", "shapes.hip")
    page.get_by_label("Source file").select_option(label="shapes.hpp")
    expect(page.locator(".chosen")).to_contain_text("#pragma once")
    return page


def test_a_reference_leads_to_the_definition(header):
    name(header, "source", 12, "SQUARE").click()
    expect(header.locator(".chosen")).to_contain_text("#define SQUARE")


def test_a_declaration_leads_to_the_definition(header):
    name(header, "source", 26, "convert").click()
    expect(header.locator(".chosen")).to_contain_text("return unit == Unit::Foot")


def test_a_definition_lists_its_references_and_declarations(header):
    name(header, "source", 26, "convert").click()
    name(header, "source", 7, "convert").click()
    expect(entries(header, "References")).to_contain_text(["shapes.hip:19"])
    expect(entries(header, "Declarations")).to_contain_text(["shapes.hpp:26"])


def test_a_definition_lists_derived_classes_and_overrides(header):
    name(header, "source", 9, "Shape").click()
    expect(entries(header, "Derived classes")).to_contain_text(["class Disc"])
    name(header, "source", 11, "area").click()
    expect(entries(header, "Overrides")).to_contain_text(["Disc::area"])


def test_a_reference_to_several_definitions_lists_them(explore):
    page = explore("shapes.hip", "sum.s")
    name(page, "source", 22, "halve").click()
    expect(entries(page, "Definitions")).to_contain_text(["float value", "double value"])
    name(page, "assembly", 17, "v1").click()
    expect(entries(page, "Definitions")).to_contain_text(["v_lshlrev_b32", "v_add_u32"])


def test_an_unreferenced_name_is_marked(header):
    expect(name(header, "source", 3, "NEVER_USED")).to_have_css("text-decoration-line", "line-through")
    expect(name(header, "source", 2, "SQUARE")).to_have_css("text-decoration-line", "none")
    expect(header.locator("#legend")).to_contain_text("unreferenced")


def test_a_line_marks_its_counterparts_in_every_layer(explore):
    page = explore("scale.cl", "scale.ll")
    row(page, "source", 5).locator(".number").click()
    expect(page.locator("#ir .marked")).to_contain_text(["fmul", "store", "br label"])
    for pane in "selected", "assembly":
        expect(page.locator(f"#{pane} .marked")).to_contain_text(["v_mul_f32", "global_store"])
    page.locator("#assembly .row", has_text="global_load").locator(".number").click()
    expect(page.locator("#source .marked")).to_have_text([re.compile("float old = ")])
    expect(page.locator("#ir .marked")).to_have_text([re.compile("%old = load")])


def test_text_from_files_stays_text(explore):
    page = explore("scale.ll")
    name(page, "ir", 11, '%"</script>"').click()
    expect(page.locator(".chosen")).to_contain_text("fcmp ogt")
    expect(page.locator("#details h2").first).to_have_text("value </script>")
    expect(row(page, "ir", 22)).to_contain_text("<img src=x onerror=")
    expect(page.locator("img")).to_have_count(0)
    expect(page).to_have_title(re.compile("^scale"))


def test_a_wait_leads_to_its_load_and_a_nop_to_its_hazard(explore):
    page = explore("sum.s")
    row(page, "assembly", 19).locator(".note").click()
    expect(entries(page, "Waits for")).to_contain_text(["global_load_dwordx2", "global_store_dword"])
    row(page, "assembly", 27).locator(".note").click()
    expect(entries(page, "Hazard")).to_contain_text(["v_readfirstlane_b32", "global_store_dword"])


def test_a_spill_leads_to_its_value(explore):
    page = explore("spill.s")
    row(page, "assembly", 5).locator(".note").click()
    expect(page.locator(".chosen")).to_contain_text("scratch_store_dword")
    row(page, "assembly", 3).locator(".note").click()
    expect(page.locator(".chosen")).to_contain_text("v_mul_f32")


def test_a_mnemonic_shows_its_forms(explore):
    page = explore("sum.s")
    name(page, "assembly", 12, "s_load_dwordx4").click()
    expect(page.locator("#details tr")).to_contain_text(["gfx600", "s_load_b128"])


def test_the_summary_and_the_plot_describe_the_kernel(explore):
    page = explore("scale.ll")
    expect(page.locator("#summary")).to_contain_text("8 of 8 waves")
    page.locator("#plot").click(position={"x": 1790, "y": 40})
    expect(page.locator(".chosen")).to_contain_text("s_endpgm")


def test_the_keyboard_searches_and_follows(explore):
    page = explore("sum.s")
    page.keyboard.press("/")
    page.keyboard.type("refs:v3\n")
    expect(entries(page, "refs:v3")).to_contain_text(["v[2:3]", "accumulate v3"])
    row(page, "assembly", 23).locator(".number").click()
    expect(page.locator(".chosen")).to_contain_text("s_cmp_lg_u32")
    for key in "ArrowDown", "ArrowRight", "Enter":
        page.keyboard.press(key)
    expect(page.locator(".chosen")).to_contain_text(".Lagain:")


def test_the_back_button_and_links_to_a_line_work(explore):
    page = explore("sum.s")
    name(page, "assembly", 30, ".Lagain").click()
    expect(page.locator(".chosen")).to_have_attribute("data-line", "16")
    page.go_back()
    expect(page.locator(".chosen")).to_have_attribute("data-line", "30")
    page.reload()
    expect(page.locator(".chosen")).to_have_attribute("data-line", "30")


def test_it_is_light_or_dark(explore):
    page = explore("sum.s")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    page.get_by_role("button", name="Light / dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_a_long_kernel_has_only_the_rows_in_view(explore, tmp_path):
    body = "".join(f"v_add_f32 v{step % 200}, v{step % 199}, v{step % 97}\n" for step in range(50_000))
    (tmp_path / "long.s").write_text(f"long:\n{body}s_endpgm\n")
    page = explore(tmp_path / "long.s")
    row(page, "assembly", 2).locator(".number").click()
    expect(page.locator(".chosen")).to_have_attribute("data-line", "2")
    page.keyboard.press("End")
    expect(page.locator(".chosen")).to_contain_text("s_endpgm")
    assert page.locator(".row").count() < 200


def test_stalls_stand_beside_their_instructions_and_a_loop_has_its_cycles(explore):
    page = explore("sum.s")
    wait = row(page, "assembly", 19).locator(".stall")
    expect(wait).to_have_attribute("title", re.compile("^992 cycles of memory latency, .* not measured"))
    assert wait.evaluate("cell => getComputedStyle(cell, '::before').content") == '"992"'
    expect(row(page, "assembly", 27).locator(".stall")).to_have_attribute("title", re.compile("^16 cycles of wait"))
    expect(row(page, "assembly", 18).locator(".stall[data-cycles]")).to_have_count(0)
    row(page, "assembly", 17).get_by_text("modelled cycles: memory latency").click()
    expect(page.locator("#details .timing")).to_contain_text(["Stalls: memory latency 992, wait states 16"])
    expect(page.locator("#legend")).to_contain_text("by a timing model")
