"""Runs the cases of `config-check`: writes the files, invokes the tool, and judges what is printed."""

import json
from collections.abc import Iterator
from pathlib import Path

from runners.common import CASE_ERRORS, Binary, Failure, Object, Outcome, describe, write_text
from runners.config_cases import Case, load_suite
from runners.config_databases import AnyDatabase, databases
from runners.config_json import comparable, parse_json
from support import Launcher, SqliteDatabase

CASE_SECONDS = 10


def document(fields: Object) -> str:
    return "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items())


def completed(parameter: Object) -> Object:
    full = {"description": "A value.", **parameter}
    if "items" in full:
        full["items"] = completed({"name": "item", **full["items"]})
    return full


def config_text(case: Case, source: Object) -> str | None:
    tools = case.tools
    tool: Object = {"kind": "tool", "name": "t", "source": "db", "description": "A tool.", **case.tool_fields}
    if case.sql is not None:
        tools = document(tool | {"type": f"{source['type']}-execute-sql"})
    if case.statement is not None:
        tool |= {"type": f"{source['type']}-sql", "statement": case.statement}
        lists = {"parameters": case.parameters, "templateParameters": case.template_parameters}
        tools = document(tool | {key: [completed(p) for p in given] for key, given in lists.items() if given})
    if tools is None:
        return case.config
    return document(source | case.source) + "---\n" + tools


def write_files(case: Case, source: Object, folder: Path) -> None:
    config = config_text(case, source)
    files = case.files if config is None else {"tools.yaml": config, **case.files}
    encoding = "utf-8-sig" if "bom" in case.saved_as else "utf-8"
    for name, text in files.items():
        write_text(folder / name, text, encoding, "\r\n" if "crlf" in case.saved_as else "\n")


def without_log_lines(stdout: str) -> str:
    lines = stdout.split("\n")
    for start in range(len(lines)):
        rest = "\n".join(lines[start:])
        try:
            parse_json(rest)
        except ValueError:
            continue
        return rest
    raise Failure(f"stdout does not end in JSON: {clip(stdout)}")


def clip(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 400 else f"{line[:400]}..."


def judge(case: Case, status: int, stdout: str, stderr: str) -> None:
    expected = 1 if case.result is None else 0
    if status != expected:
        shown = without_log_lines(stdout) if status == 0 else stderr
        raise Failure(f"exit status {status}, expected {expected}: {clip(shown)}")
    if case.result is not None:
        printed = without_log_lines(stdout)
        if comparable(parse_json(printed)) != comparable(parse_json(case.result)):
            raise Failure(f"expected {clip(case.result)}\n     got {clip(printed)}")
    for word in case.fails_naming or []:
        if word not in stderr:
            raise Failure(f"stderr does not name {word!r}: {clip(stderr)}")
    for word in case.hides:
        if word in stdout or word in stderr:
            raise Failure(f"the output shows {word!r}")


def run_case(launcher: Launcher, case: Case, database: AnyDatabase) -> None:
    source, env = database.source(), database.env
    if isinstance(database, SqliteDatabase):  # by a relative path, as most people write it
        source, env = database.source(database=database.path.name), {"SQLITE_DATABASE": database.path.name}

    def toolbox(words: list[str]) -> tuple[int, str, str]:
        done = launcher.run(*words, env=env | case.env, encoding="utf-8", timeout=CASE_SECONDS)
        return done.returncode, done.stdout, done.stderr

    write_files(case, source, launcher.dir)
    if case.before:
        status, _, stderr = toolbox(case.before)
        if status != 0:
            raise Failure(f"{case.before[0]} exited with {status}: {clip(stderr)}")
    args = [] if case.args is None else [case.args]
    if case.sql is not None:
        args = [json.dumps({"sql": case.sql, **json.loads(case.args or "{}")})]
    judge(case, *toolbox(["invoke", case.tool, *args, *case.flags]))
    if case.then:
        sql, expected = case.then
        if (found := database.sql(sql)) != expected:
            raise Failure(f"afterwards {sql} gives {found!r}, expected {expected!r}")


def run_suite(binary: Binary, path: Path, mysqld: Path | None) -> Iterator[Outcome]:
    suite = load_suite(path)
    with databases(suite, mysqld) as database_in:
        for case in suite.cases:
            name = f"{path.name}: {case.name}"
            try:
                with binary.launcher() as launcher:
                    run_case(launcher, case, database_in(launcher.dir))
            except CASE_ERRORS as error:
                yield Outcome(name, describe(error))
            else:
                yield Outcome(name)


def suite_paths(given: list[Path]) -> Iterator[Path]:
    for path in given:
        if path.is_dir():
            yield from sorted(entry for entry in path.iterdir() if entry.suffix in (".toml", ".json"))
        else:
            yield path


def run(binary: Binary, paths: list[Path], mysqld: Path | None) -> Iterator[Outcome]:
    for path in suite_paths(paths):
        try:
            yield from run_suite(binary, path, mysqld)
        except CASE_ERRORS as error:
            yield Outcome(path.name, describe(error))
