"""Every tool type of the hosted services, from the tables in cases/: beside upstream, and with faults.
CASES=PATTERN runs only the tools whose names match."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from support import ROOT, RpcError
from support.discovery import check_request
from support.hosted import LOST, Hosted, failure
from support.hosted_cases import SERVICES, Table, argument_sets, matches
from support.isolation import isolated_after
from support.standin import Reply
from support.transcoder import npm_modules


def chosen(table):
    return {name: case for name, case in table.cases.items() if re.search(os.environ.get("CASES", ""), name)}


def parsed(text):
    """A result that is the text of some JSON is compared as that JSON."""
    try:
        value = json.loads(text)
    except ValueError:
        return text
    return parsed(value) if isinstance(value, str) and value.startswith(("{", "[")) else value


def outcome(table, hosted, client, name, arguments, answer):
    """The requests that a call makes, and its error or else its result."""
    hosted.log.clear()
    hosted.answer = answer
    try:
        reply = client.call(name, arguments)
    except RpcError as error:
        reply = {"isError": True, "content": [{"text": error.message}]}
    texts = [item["text"] for item in reply["content"]]
    asked = [request for request in hosted.log if not table.is_ignored(request)]
    if reply.get("isError"):
        return asked, texts[0], None
    return asked, None, table.masked(list(map(parsed, texts)))


def differences(ours, theirs, place=""):
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in ours | theirs:
            yield from differences(ours.get(key, "ABSENT"), theirs.get(key, "ABSENT"), f"{place}.{key}")
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for index, pair in enumerate(zip(ours, theirs, strict=True)):
            yield from differences(*pair, f"{place}[{index}]")
    elif ours != theirs or isinstance(ours, bool) != isinstance(theirs, bool):
        yield f"{place}: ours {json.dumps(ours)[:1500]}, expected {json.dumps(theirs)[:1500]}"


def shape(schema):
    """An argument's schema without its wording."""
    kept = {key: schema[key] for key in ("type", "default", "additionalProperties") if key in schema}
    return kept | ({"items": shape(schema["items"])} if "items" in schema else {})


def surface(listed, more=()):
    schema = listed["inputSchema"]
    arguments = {name: shape(inner) for name, inner in schema["properties"].items() if name not in more}
    return {"arguments": arguments, "required": sorted(schema["required"]), "annotations": listed.get("annotations")}


def compare_call(table, hosted, clients, name, case, arguments):
    stated = case.get("ours", {})
    asked, error, result = outcome(table, hosted, clients[0], name, arguments, table.script(case))
    for request in asked:
        if request.rest and request.host in table.data.get("discovery", {}):
            try:
                check_request(table.data["discovery"][request.host], request.rest)
            except AssertionError as fault:
                yield f"discovery: {fault}"
    their_asked, their_error, their_result = outcome(table, hosted, clients[1], name, arguments, table.script(case))
    ours, theirs = (list(map(table.compared, side)) for side in (asked, their_asked))
    if "requests" in stated:
        yield from differences([request.key for request in asked], stated["requests"], "requests")
    else:
        yield from differences(ours, theirs, "requests")
        hosts = [(a.host, stated.get("host", b.host)) for a, b in zip(asked, their_asked, strict=False)]
        yield from (f"host: ours {a}, expected {b}" for a, b in hosts if b and a != b)
    if "result" not in stated and (their_error is not None) != ("fails" in case):
        yield f"upstream gave {their_error or their_result}"
    elif wanted := stated.get("fails", None if "result" in stated else case.get("fails")):
        if wanted not in (error or ""):
            yield f"ours gave {error or result}, not an error with {wanted!r}"
    elif error:
        yield f"ours failed: {error}"
    else:
        yield from differences(result, stated.get("result", their_result), "result")


@pytest.mark.slow
@isolated_after(npm_modules)
@pytest.mark.parametrize("service", SERVICES)
def test_upstream_sends_and_answers_the_same(toolbox, upstream, hosted, service):
    table = Table.of(service, hosted.url)
    hosted.answer = table.script()
    clients = [
        launcher.serve(table.config(), "--log-level=error", env=hosted.env).client() for launcher in (toolbox, upstream)
    ]
    ours, theirs = (client.tools() for client in clients)
    found, used = [], {}
    for name, case in chosen(table).items():
        stated = case.get("ours", {})
        assert not stated or stated["why"]
        expected = surface(theirs[name]) | {key: stated[key] for key in ("annotations",) if key in stated}
        found += [f"{name} {line}" for line in differences(surface(ours[name], stated.get("more", ())), expected)]
        for arguments in argument_sets(case):
            used.setdefault(case["type"], set()).update(arguments)
            lines = compare_call(table, hosted, clients, name, case, arguments)
            found += [f"{name} with {len(arguments)} arguments: {line}" for line in lines]
    for name, case in chosen(table).items():
        if unused := set(theirs[name]["inputSchema"]["properties"]) - used[case["type"]]:
            found.append(f"{name}: no case gives {unused}")
    if found := found + hosted.mistakes:
        pytest.fail("\n".join(found), pytrace=False)


def with_fault(table, case, position, fault, times):
    """A script whose request at that position gets `fault`, and so do its next tries, `times` in all."""
    script, seen = table.script(case), []

    def answer(asked):
        if table.is_ignored(asked):
            return script(asked)
        seen.append(asked)
        return fault if position < len(seen) <= position + times else script(asked)

    return answer


def fault_findings(table, hosted, client, name, case):
    arguments = argument_sets(case)[-1]
    asked, error, whole = outcome(table, hosted, client, name, arguments, table.script(case))
    if error:
        return
    keys = [request.key for request in asked]
    if not client.tools()[name].get("annotations", {}).get("readOnlyHint") and "writes" not in case:
        yield "it is not read-only, so the case must list its `writes`"
    for position, key in enumerate(keys):
        if key in keys[:position]:
            continue

        def run(fault, times=1, position=position):
            return outcome(table, hosted, client, name, arguments, with_fault(table, case, position, fault, times))

        _, error, result = run(failure(403, "Permission denied on it."), times=99)
        if "Permission denied on it." not in (error or json.dumps(result)) and key not in case.get("tolerates", []):
            yield f"{key} forbidden: {error or result}"
        _, error, result = run(failure(429, "Quota exceeded."))
        if result != whole:
            yield f"{key} after a 429: {error or result}"
        sent, error, result = run(LOST)
        if not matches(key, case.get("writes", [])):
            if result != whole:
                yield f"{key} after a lost reply: {error or result}"
        elif len(sent) != position + 1 or "the outcome is unknown" not in (error or ""):
            yield f"{key} after a lost reply: {len(sent) - position} requests, and {error or result}"
        for body in b"", b"{}", b"[]", b"<html>":
            run(Reply(body))  # any answer will do, from a server that then still runs


@pytest.mark.slow
@pytest.mark.parametrize("service", SERVICES)
def test_a_fault_gives_a_clear_error_or_the_whole_result(toolbox, tmp_path, service):
    """The pauses between tries add up, so several servers share the cases."""
    shares = 4

    def run_share(share):
        hosted, table, client = share
        return [
            f"{name}: {line}"
            for name, case in list(chosen(table).items())[standins.index(hosted) :: shares]
            for line in fault_findings(table, hosted, client, name, case)
        ]

    standins, running = [], []
    try:
        for index in range(shares):
            (tmp_path / str(index)).mkdir()
            standins.append(hosted := Hosted(tmp_path / str(index)).__enter__())
            table = Table.of(service, hosted.url)
            hosted.answer = table.script()
            running.append((hosted, table, toolbox.serve(table.config(), "--log-level=error", env=hosted.env).client()))
        with ThreadPoolExecutor(shares) as pool:
            found = [line for lines in pool.map(run_share, running) for line in lines]
    finally:
        for hosted in standins:
            hosted.__exit__()
    if found:
        pytest.fail("\n".join(found), pytrace=False)


@pytest.mark.parametrize("service", SERVICES)
def test_every_tool_of_the_tables_loads(toolbox, service):
    done = toolbox.run("validate", config=Table.of(service, "http://127.0.0.1:1").config())
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_type_with_steps_has_a_case():
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    texts = [path.read_text() for path in (ROOT / "prebuilt/types").glob("*.yaml")]
    defined = {name for text in texts for name in re.findall(r"^name: (\S+)\nsources:", text, re.MULTILINE)}
    tables = [yaml.load(path.read_text(), loader) for path in (ROOT / "tests/hosted/cases").glob("*.yaml")]
    assert defined and defined <= {case["type"] for table in tables for case in table["cases"]}
