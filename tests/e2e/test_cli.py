"""The command line: help, completion, invoke, and what every command shares."""

import json
import os
import pty
import re
import select
import signal
import subprocess

import pytest

from support import ROOT, WAIT_TIMEOUT, conda_bin, find_program, tool, wait_until


def commands_in(text):
    return re.findall(r"^  ([a-z-]+) ", text.partition("Commands:\n")[2].partition("\n\n")[0], re.M)


def flags_in(text):
    return set(re.findall(r"^  (?:(-\w), |    )(--[a-z-]+)", text, re.M))


def help_pages(launcher):
    root = launcher.run("--help").stdout
    return {"": root} | {command: launcher.run(command, "--help").stdout for command in commands_in(root)}


def test_every_command_and_flag_of_upstream_is_ours_too(toolbox, upstream):
    ours, theirs = help_pages(toolbox), help_pages(upstream)
    assert len(theirs) == 7 and len(flags_in(theirs[""])) > 30
    for command, text in theirs.items():
        assert flags_in(text) <= flags_in(ours[command]), command


def test_every_help_page_has_an_example_and_fits_a_terminal(toolbox):
    for command, text in help_pages(toolbox).items():
        assert re.search(rf"Example:\n  .*toolbox {command}", text), command
        assert max(map(len, text.splitlines())) <= 100, command
        assert toolbox.run("help", *command.split()).stdout == text


def test_the_manual_and_the_man_page_have_every_flag(toolbox):
    page = toolbox.run("__man").stdout
    command = [find_program("man"), "--warnings", "--local-file", "-"]
    shown = subprocess.run(command, input=page, capture_output=True, text=True, check=True)
    assert shown.stderr == ""
    manual = (ROOT / "docs/command-line.md").read_text()
    for text in help_pages(toolbox).values():
        for _, flag in flags_in(text):
            assert re.search(rf"{flag}\s", shown.stdout) and re.search(rf"`{flag}[ `]", manual), flag


def test_the_manual_and_the_man_page_have_every_variable(toolbox):
    code = "".join(path.read_text() for path in (ROOT / "src").rglob("*.[ch]") if path.name != "help.c")
    variables = set(re.findall(r'"(TOOLBOX_[A-Z_]+)"', code))
    assert "TOOLBOX_DATABASE" in variables
    for page in toolbox.run("__man").stdout, (ROOT / "docs/command-line.md").read_text():
        assert variables <= set(re.findall(r"\w+", page))


def test_without_a_file_the_advice_names_only_flags_that_the_command_has(toolbox):
    assert "--database" in toolbox.run().stderr
    advice = toolbox.run("validate").stderr
    assert "--config" in advice and "--database" not in advice


def test_version(toolbox):
    assert toolbox.run("--version").stdout == toolbox.run("-v").stdout == "toolbox version 1.15.0\n"


@pytest.mark.parametrize("words", [["--nope"], ["nope"], ["help", "nope"], ["completion", "csh"], ["invoke"], []])
def test_a_failure_is_one_error_on_stderr(toolbox, words):
    done = toolbox.run(*words, "--log-level=warn")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("Error: ") and done.stderr.count("Error: ") == 1


def test_a_failure_is_json_when_the_log_is(toolbox):
    line = json.loads(toolbox.run("--logging-format", "JSON", "--log-level=warn").stderr)
    assert line["severity"] == "ERROR" and "tools.yaml" in line["message"]


def test_serve_reads_no_file(toolbox):
    assert toolbox.serve("not: [yaml", "serve").client().tools() == {}


# Completion


SHELLS = {
    "bash": "source <(toolbox completion bash); COMP_WORDS=($0); [[ $0 == *' ' ]] && COMP_WORDS+=('');"
    "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _toolbox; printf '%s\\n' \"${COMPREPLY[@]}\"",
    "zsh": "compdef() { :; }; compset() { false; }; _describe() { print -l -- ${${(P)2}%%:*}; };"
    'source <(toolbox completion zsh); words=("${(@s: :)0}"); CURRENT=$#words; PREFIX=$words[-1]; _toolbox',
    "fish": "toolbox completion fish | source; complete --do-complete $argv[1] | cut -f1",
    "pwsh": "toolbox completion powershell | Out-String | Invoke-Expression;"
    "(TabExpansion2 $args[0] $args[0].Length).CompletionMatches.CompletionText",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_shells_complete_commands_flags_and_values(toolbox, shell):
    env = toolbox.env | {"PATH": f"{toolbox.binary.parent}:{os.environ['PATH']}"}
    command = [conda_bin("powershell") / shell, "-CommandWithArgs"] if shell == "pwsh" else [find_program(shell), "-c"]
    env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    for line, expected in {
        "toolbox inv": {"invoke"},
        "toolbox --log-level debug inv": {"invoke"},
        "toolbox invoke t --config": {"--config", "--configs", "--config-folder"},
        "toolbox invoke --format ": {"json", "table"},
        "toolbox --prebuilt sql": {"sqlite"},
        "toolbox completion b": {"bash"},
    }.items():
        done = subprocess.run([*command, SHELLS[shell], line], env=env, capture_output=True, text=True)
        assert (set(done.stdout.split()), done.stderr) == (expected, ""), line


def test_paths_are_left_to_the_shell(toolbox):
    assert toolbox.run("__complete", "--", "--config", "=").stdout == ":files\n"


def test_descriptions_can_be_left_out(toolbox):
    assert "__complete --no-descriptions --" in toolbox.run("completion", "powershell", "--no-descriptions").stdout
    assert toolbox.run("__complete", "--", "=inv").stdout.startswith("invoke\tRun")
    assert toolbox.run("__complete", "--no-descriptions", "--", "=inv").stdout == "invoke\n"


# invoke


@pytest.fixture
def run_sql(toolbox, sqlite):
    toolbox.write([sqlite.source(), tool("sql", "sqlite-execute-sql")])
    return lambda sql, *flags, **options: toolbox.run("invoke", "sql", json.dumps({"sql": sql}), *flags, **options)


def test_stdout_holds_only_the_result(run_sql):
    assert run_sql("SELECT 1 AS a", "--log-level=debug").stdout == '[\n  {\n    "a": 1\n  }\n]\n'
    assert run_sql("SELECT 1 WHERE 0").stdout == "[]\n"


def test_a_result_larger_than_memory_holds_is_printed_whole(run_sql):
    sql = (
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 30000) SELECT i, hex(zeroblob(50)) FROM n"
    )
    assert [row["i"] for row in json.loads(run_sql(sql).stdout)] == list(range(1, 30001))
    done = run_sql(sql, "--max-result-bytes=100000")
    assert (done.returncode, done.stdout) == (1, "") and "--max-result-bytes" in done.stderr


def test_result_format_sets_the_default(run_sql):
    result = json.loads(run_sql("SELECT 1 AS a", "--result-format=table").stdout)
    assert result == {"columns": ["a"], "rows": [[1]], "truncated": False}


def test_a_table_is_aligned_and_cannot_steer_the_terminal(run_sql):
    sql = "SELECT '茶' AS name, 5 AS n, 'a' || char(27, 10, 155) AS note UNION ALL SELECT 'coffee', 12.5, NULL"
    assert run_sql(sql, "--format", "table").stdout.splitlines() == [
        "name       n  note",
        "------  ----  ---------------",
        "茶         5  a\\u001b\\n\\u009b",
        "coffee  12.5  NULL",
        "(2 rows)",
    ]
    run_sql("CREATE TABLE t (a)")
    assert run_sql("INSERT INTO t VALUES (1)", "--format=table").stdout == "(1 row affected)\n"


def test_a_result_without_columns_stays_json(toolbox):
    toolbox.write([tool("pause", "wait", source=None, timeout="1s")])
    words = ["invoke", "pause", '{"duration": "1ms"}']
    assert json.loads(toolbox.run(*words, "--format=table").stdout) == json.loads(toolbox.run(*words).stdout)


def test_a_full_disk_is_a_failure(run_sql):
    with open("/dev/full", "w") as full:
        done = run_sql("SELECT 1", stdout=full)
    assert done.returncode == 1 and "No space left" in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [(["slq"], 'did you mean "sql"'), (["sql", "[1]"], "JSON object"), (["sql", '{"a": hunter2'], "valid JSON")],
)
def test_mistakes_are_explained(toolbox, run_sql, words, message):
    done = toolbox.run("invoke", *words)
    assert done.returncode == 1 and message in done.stderr and "hunter2" not in done.stderr


@pytest.fixture
def write_to_confirm(toolbox, sqlite):
    sqlite.sql("CREATE TABLE t (a); INSERT INTO t VALUES (1)")
    toolbox.write([sqlite.source(writeMode="confirm"), tool("sql", "sqlite-execute-sql")])
    return ["invoke", "sql", '{"sql": "DELETE FROM t"}']


def test_without_a_terminal_a_write_needs_yes(toolbox, sqlite, write_to_confirm):
    done = toolbox.run(*write_to_confirm, input="y\n")
    assert done.returncode == 1 and "--yes" in done.stderr and sqlite.sql("SELECT count(*) FROM t") == "1"
    assert toolbox.run(*write_to_confirm, "--yes").returncode == 0 and sqlite.sql("SELECT count(*) FROM t") == "0"


@pytest.mark.parametrize(("answer", "rows_left"), [(b"y\n", 0), (b"\n", 1), (b"yellow\n", 1), (b"\x04", 1), (None, 1)])
def test_a_terminal_is_asked(toolbox, sqlite, write_to_confirm, answer, rows_left):
    ours, theirs = pty.openpty()
    with open(ours, "r+b", buffering=0) as terminal, open(theirs, "r+b", buffering=0) as device:
        command = toolbox.spawn(*write_to_confirm, stdin=device, stderr=device)
        shown = b""
        while b"[y/N]" not in shown:
            assert select.select([terminal], [], [], WAIT_TIMEOUT)[0], shown
            shown += terminal.read(4096)
        assert b"DELETE FROM t" in shown
        if answer:
            terminal.write(answer)
        else:
            command.process.send_signal(signal.SIGINT)
        command.expected_exit = rows_left
        command.process.wait(WAIT_TIMEOUT)
    assert sqlite.sql("SELECT count(*) FROM t") == str(rows_left)


@pytest.mark.builds("asan", "tsan")
def test_an_interrupt_ends_the_query_in_the_database(toolbox, postgres):
    config = [postgres.source(), tool("nap", "postgres-sql", statement="SELECT pg_sleep(600)")]
    naps = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
    command = toolbox.spawn("invoke", "nap", config=config)
    command.expected_exit = 1
    wait_until(lambda: postgres.sql(naps) == "1", "the query to start")
    command.process.send_signal(signal.SIGINT)
    command.process.wait(WAIT_TIMEOUT)
    wait_until(lambda: postgres.sql(naps) == "0", "the query to end")
    assert "cancel" in command.log
