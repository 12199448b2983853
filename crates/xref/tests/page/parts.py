"""Finds the parts of a page."""


def row(page, pane, line):
    return page.locator(f'#{pane} .row[data-line="{line}"]')


def row_with(page, pane, text):
    return page.locator(f"#{pane} .row", has_text=text).first


def name(page, pane, line, text):
    return row(page, pane, line).get_by_text(text, exact=True)


def entries(page, heading):
    return page.locator("#details .list").filter(has=page.get_by_role("heading", name=heading)).locator("a")


def search(page, query):
    page.get_by_role("searchbox").fill(query)
    page.keyboard.press("Enter")
