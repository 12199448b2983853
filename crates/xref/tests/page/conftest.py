"""Opens pages that the command in WAVELIFT writes."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

INPUTS = Path(__file__).parent.parent / "inputs"


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def explore(browser, tmp_path):
    """A test also fails if its page throws, or asks for anything but itself."""
    page = browser.new_page(viewport={"width": 1800, "height": 1200})
    page.set_default_timeout(20_000)
    output, faults = tmp_path / "page.html", []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(output.as_uri()) or faults.append(request.url))

    def open_page(*inputs, mcpu="gfx942", size=None):
        command = [os.environ["WAVELIFT"], "explore", *inputs, "--mcpu", mcpu, "-o", output]
        finished = subprocess.run(command, cwd=INPUTS, capture_output=True, text=True, check=False)
        assert (finished.returncode, finished.stderr) == (0, "")
        if size:
            page.set_viewport_size({"width": size[0], "height": size[1]})
        page.goto(output.as_uri())
        return page

    yield open_page
    page.close()
    assert not faults
