"""Prints what an arrow key costs in each pane of some pages: the browser's CPU time, up to and with the next paint.

Run it with the Python that `.ci/page` sets up: `target/page/venv/bin/python crates/xref/benches/keys.py PAGE.html...`
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

PRESSES = 100


def milliseconds_per_key(page: Page, pane: str) -> float:
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy_seconds() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return float(next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration"))

    lines = page.locator(f"#{pane} .lines")
    lines.evaluate("lines => { lines.scrollTop = lines.scrollHeight / 3; return new Promise(requestAnimationFrame) }")
    lines.press("PageDown")
    start = busy_seconds()
    for _ in range(PRESSES):
        page.keyboard.press("ArrowDown")
        page.evaluate("new Promise(requestAnimationFrame)")
    return 1000 * (busy_seconds() - start) / PRESSES


with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    for path in sys.argv[1:]:
        opened = browser.new_page(viewport={"width": 1280, "height": 720})
        opened.goto(Path(path).resolve().as_uri())
        for shown in opened.locator(".pane:visible").evaluate_all("panes => panes.map(pane => pane.id)"):
            print(f"{path}, {shown}: {milliseconds_per_key(opened, shown):.1f} ms")
