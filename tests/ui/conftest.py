"""The page of --ui, in Chromium."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from support import HOST, WAIT_TIMEOUT, find_program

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

expect.set_options(timeout=WAIT_TIMEOUT * 1000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_program("chromium"), args=OFFLINE)


@pytest.fixture
def violations():
    """Of a content policy. A test fails unless it leaves this empty."""
    messages = []
    yield messages
    assert messages == []


@pytest.fixture
def page(browser, violations):
    """A test fails if a script throws."""
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        context.set_default_timeout(WAIT_TIMEOUT * 1000)
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on(
            "console", lambda line: re.search("Security Policy|Trusted", line.text) and violations.append(line.text)
        )
        yield page
    assert faults == []


@pytest.fixture
def visit(toolbox, page):
    def start(config, name="", *flags):
        server = toolbox.serve(config, "--ui", *flags)
        page.goto(f"{server.url}/ui#{name}")
        return server

    return start
