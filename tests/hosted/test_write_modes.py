"""Every hosted tool that writes obeys `readOnly` and `writeMode`, and every set that has one has their variables."""

import re

import pytest

from support import ROOT
from support.hosted_cases import SERVICES, Table, argument_sets, matches

WRITING_TYPE = r"type: (?:bigtable|cloud-s\w+|alloydb|dataplex|firestore|looker|serverless|conversational)[\w-]*"
WRITING_TYPE += r"-(?:create|delete|update|make)-"
WRITING_SETS = sorted(p.stem for p in (ROOT / "prebuilt").glob("*.yaml") if re.search(WRITING_TYPE, p.read_text()))
WRITING_SERVICES = [
    name
    for name in SERVICES
    if name
    not in ("dgraph", "elasticsearch", "spanner")  # their guards read the statement, and have tests of their own
    and re.search(r"\bwrites:", (ROOT / f"tests/hosted/cases/{name}.yaml").read_text())
]


@pytest.mark.slow
@pytest.mark.parametrize("service", WRITING_SERVICES)
def test_no_write_is_sent_under_read_only_or_before_it_is_confirmed(toolbox, hosted, service):
    table = Table.of(service, hosted.url)
    hosted.answer = table.script()
    writers = {name: case for name, case in table.cases.items() if case.get("writes") and "fails" not in case}
    reading = toolbox.serve(table.config(readOnly=True), env=hosted.env).client()
    assert writers and not set(writers) & set(reading.tools())
    asking = toolbox.serve(table.config(writeMode="confirm"), env=hosted.env).client()
    assert not [name for name in writers if asking.tools()[name]["annotations"].get("readOnlyHint")]
    for name, case in writers.items():
        hosted.answer = table.script(case)
        hosted.log.clear()
        error = asking.tool_error(name, argument_sets(case)[-1])
        assert "confirm" in error or "fails" in case.get("ours", {}), name
        assert not [asked.key for asked in hosted.log if matches(asked.key, case["writes"])], name


@pytest.mark.parametrize("name", WRITING_SETS)
def test_a_set_that_writes_obeys_both_variables(toolbox, name):
    text = (ROOT / f"prebuilt/{name}.yaml").read_text()
    env = dict.fromkeys(re.findall(r"\$\{(\w+)\}", text), "acme") | {"LOOKER_BASE_URL": "http://127.0.0.1:1"}
    prefix = "CLOUD_GDA" if name.startswith("conversational") else re.sub("-(admin|dev)$", "", name).upper()
    for variable, field in ("READONLY", "readOnly"), ("WRITE_MODE", "writeMode"):
        wrong = {f"{prefix.replace('-', '_')}_{variable}": "sometimes"}
        done = toolbox.run("validate", "--prebuilt", name, config=None, env=env | wrong)
        assert done.returncode != 0 and field in done.stdout + done.stderr
