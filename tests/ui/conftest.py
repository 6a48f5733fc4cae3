"""The page of --ui, in Chromium."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from support import HOST, PATIENCE, find_program

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}",
]

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_program("chromium"), args=OFFLINE)


@pytest.fixture
def page(browser):
    """A test fails if a script throws, or if the page breaks its content policy. An app's frame may try to."""
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        context.set_default_timeout(PATIENCE * 1000)
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error.stack))

        def note(line):
            if re.search("Security Policy|Trusted", line.text) and "sandbox.html" not in line.location["url"]:
                faults.append(line.text)

        page.on("console", note)
        yield page
    assert faults == []


@pytest.fixture
def visit(toolbox, page):
    def start(config, name="", *flags):
        server = toolbox.serve(config, "--ui", *flags)
        page.goto(f"{server.url}/ui#{name}")
        return server

    return start
