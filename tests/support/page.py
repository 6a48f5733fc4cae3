"""What a person does on the web page."""

import os
import subprocess

from playwright.sync_api import expect

from support.process import tool
from support.programs import find_program


def select(name, statement, *parameters, **fields):
    return tool(name, "sqlite-sql", statement=statement, parameters=parameters, **fields)


def parameter(name, type="string", **fields):
    return {"name": name, "type": type, **fields}


def field(page, label):
    return page.get_by_label(label, exact=True)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def run(page, summary, **values):
    for label, value in values.items():
        field(page, label).fill(value)
    press(page, "Run")
    expect(page.get_by_role("status")).to_contain_text(summary)


def table(page):
    """Its head and its rows, without their numbers."""
    script = "rows => rows.map(row => [...row.cells].slice(1).map(cell => cell.textContent))"
    return page.locator("tr").evaluate_all(script)


def copied_command(page):
    section = page.get_by_role("region", name="As curl")
    section.get_by_role("button").click()
    expect(section.get_by_role("button")).to_have_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


def in_shell(shell, command, **variables):
    env = {"PATH": os.environ["PATH"], "HOME": "/nowhere", **variables}
    return subprocess.run([find_program(shell), "-c", command], env=env, capture_output=True, text=True)
