"""History, keys and room, on a laptop's screen."""

import re

import pytest
from parts import entries, name, row, search
from playwright.sync_api import expect

LAPTOP = (1280, 720)


@pytest.fixture
def long(explore, tmp_path):
    """Line N + 2 writes vN, and line 152 is wide."""
    lines = [f"v_add_f32 v{step % 200}, v0, v{(step + 199) % 200}" for step in range(600)]
    lines[150] = f"v_add_f32 v150, v0, {' ' * 300}v149"
    (tmp_path / "long.s").write_text("long:\n" + "\n".join(lines) + "\ns_endpgm\n")
    return explore(tmp_path / "long.s", size=LAPTOP)


def expect_chosen(page, line):
    expect(page.locator(".chosen")).to_have_attribute("data-line", str(line))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def scroll(page, selector, **to):
    page.locator(selector).evaluate("(it, to) => { it.scrollTo(to); return new Promise(requestAnimationFrame) }", to)


def width(page, pane):
    return page.locator(f"#{pane}").bounding_box()["width"]


def test_each_choice_is_one_step(long):
    for line in 3, 5, 7:
        row(long, "assembly", line).locator(".number").click()
    press(long, "ArrowDown", "ArrowDown")
    expect_chosen(long, 9)
    name(long, "assembly", 12, "v9").click()
    expect_chosen(long, 11)
    for line in 9, 7, 5, 3:
        long.go_back()
        expect_chosen(long, line)
    long.go_forward()
    expect_chosen(long, 5)


def test_results_come_back_as_they_were(long):
    search(long, "refs:v0")
    long.get_by_role("button", name="Show more").click()
    entry = entries(long, "refs:v0").nth(70)
    entry.scroll_into_view_if_needed()
    place = entry.bounding_box()
    entry.click()
    expect_chosen(long, 72)
    long.go_back()
    expect(entry).to_be_focused()
    assert entry.bounding_box() == place


def test_the_plot_counts_marks_its_peak_and_takes_keys(explore):
    page = explore("sum.s", size=LAPTOP)
    row(page, "assembly", 20).locator(".number").click()
    expect(page.locator("#live")).to_have_text(re.compile(r"Live before line 20: \d+ VGPRs.* \d+ SGPRs"))
    peak = page.locator("#peaks .vector")
    count, line = re.findall(r"\d+", peak.text_content())
    peak.click()
    expect(page.locator("#live")).to_contain_text(f"line {line}: {count} VGPRs")
    page.get_by_role("button", name="Light / dark").focus()
    press(page, "Tab", "Home", "ArrowRight")
    expect(page.get_by_role("slider")).to_be_focused()
    expect_chosen(page, 13)


def test_panes_are_resized_and_hidden(explore):
    page = explore("scale.cl", "scale.ll", size=LAPTOP)
    expect(page.locator("#selected")).to_be_hidden()
    before, edge = width(page, "assembly"), page.get_by_role("separator", name="Left edge of Assembly")
    edge.hover()
    page.mouse.down()
    page.mouse.move(edge.bounding_box()["x"] - 100, 400)
    page.mouse.up()
    edge.press("ArrowLeft")
    assert width(page, "assembly") == pytest.approx(before + 124, abs=4)
    page.get_by_role("button", name="Source").click()
    page.get_by_role("button", name="Selected").click()
    page.reload()
    expect(page.locator("#source")).to_be_hidden()
    expect(page.locator("#selected .row").first).to_be_visible()


def test_a_file_is_named_before_its_folder(long, tmp_path):
    expect(long.get_by_label("Assembly file")).to_have_text(f"long.s in {tmp_path}/")


def test_the_legend_leaves_the_results_their_width(long):
    assert width(long, "details") == LAPTOP[0]
    expect(long.locator("#legend")).to_be_hidden()
    long.get_by_role("button", name="Legend").click()
    expect(long.locator("#legend")).to_be_in_viewport(ratio=1)


def test_what_is_chosen_and_the_numbers_stay_in_view_sideways(long):
    scroll(long, ".lines", top=150 * 18)
    row(long, "assembly", 152).locator(".number").click()
    press(long, "ArrowLeft")
    expect(long.locator(".current")).to_have_text("v149")
    expect(long.locator(".current")).to_be_in_viewport(ratio=1)
    expect(row(long, "assembly", 153).locator(".number")).to_be_in_viewport(ratio=1)
    press(long, "Enter")
    expect_chosen(long, 151)
    expect(long.locator(".chosen .mnemonic")).to_be_in_viewport(ratio=1)


def test_n_chooses_each_mark_in_turn(explore):
    page = explore("scale.cl", "scale.ll", size=LAPTOP)
    row(page, "source", 5).locator(".number").click()
    page.get_by_label("IR", exact=True).focus()
    for key, text in ("n", "fmul"), ("n", "store"), ("n", "br label"), ("n", "fmul"), ("N", "br label"):
        press(page, key)
        expect(page.locator("#ir .chosen")).to_contain_text(text)


def test_down_enters_the_results(long):
    press(long, "/")
    long.keyboard.type("defs:v7\n")
    press(long, "ArrowDown", "ArrowDown", "Enter")
    expect_chosen(long, 209)


def test_tab_reaches_the_files(explore):
    page = explore("shapes.hpp", "shapes.hip")
    page.get_by_role("button", name="Light / dark").focus()
    press(page, "Tab", "ArrowDown")
    expect(page.locator(".chosen")).to_contain_text("#pragma once")
    expect(page.get_by_label("Source file")).to_be_focused()


def test_a_selection_outlasts_scrolling_and_is_copied_whole(long):
    name(long, "assembly", 3, "v_add_f32").evaluate("it => getSelection().collapse(it.firstChild, 2)")
    scroll(long, ".lines", top=400 * 18)
    name(long, "assembly", 405, "v3").evaluate("it => getSelection().extend(it.firstChild, 2)")
    scroll(long, ".lines", top=200 * 18)
    expect(row(long, "assembly", 205)).to_be_in_viewport()
    copied = long.evaluate("""() => {
        const event = new ClipboardEvent("copy", { clipboardData: new DataTransfer(), bubbles: true });
        document.body.dispatchEvent(event);
        return event.clipboardData.getData("text/plain");
    }""").split("\n")
    assert (len(copied), copied[0], copied[-1]) == (403, "add_f32 v1, v0, v0", "v_add_f32 v3")


def test_the_theme_is_remembered(long):
    long.get_by_role("button", name="Light / dark").click()
    long.reload()
    expect(long.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")
