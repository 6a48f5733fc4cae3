"""The commands that work on a configuration: validate, schema, migrate and skills-generate."""

import json
import os
import re
import stat
import subprocess

import jsonschema
import pytest
import yaml

from support import ROOT, find_program, tool

MEMORY = {"kind": "source", "name": "db", "type": "sqlite", "database": ":memory:"}
ONE = tool("one", "sqlite-sql", statement="SELECT 1 AS n")
WORD = {"name": "word", "type": "string"}

NESTED = """\
# Shop

sources:
  db:  # dropped
    database: ${DATABASE::memory:}
    kind: sqlite
tools:
  echo: &echo
    kind: sqlite-sql
    source: db
    description: |
      Two

      lines.
    statement: "SELECT ? AS word, '${SUFFIX:a #b}' AS suffix"
    parameters: [{name: word, type: string, description: A | B., default: "5", allowedValues: []}]
  again: {<<: *echo, description: Again., parameters: ~, statement: SELECT 1}
toolsets:
  all: [echo]
"""

FLAT = """\
# Shop

kind: source
name: db
database: ${DATABASE::memory:}
type: sqlite
---
kind: tool
name: echo
type: sqlite-sql
source: db
description: |
  Two

  lines.
statement: "SELECT ? AS word, '${SUFFIX:a #b}' AS suffix"
parameters:
  - name: word
    type: string
    description: A | B.
    default: "5"
    allowedValues: []
---
kind: tool
name: again
description: Again.
parameters: ~
statement: SELECT 1
type: sqlite-sql
source: db
---
kind: group
name: all
tools:
  - echo
"""


def test_first_mistakes_get_advice(toolbox):
    assert "--prebuilt" in toolbox.run("validate").stderr
    assert "--prebuilt" not in toolbox.run("validate", "--config", "other.yaml").stderr
    assert "put a space after" in toolbox.run("validate", config="kind:source\nname:db").stderr
    optional = tool("t", "sqlite-sql", statement="SELECT ?", parameters=[WORD | {"required": False}])
    done = toolbox.run("invoke", "t", '{"wrod": "x"}', config=[MEMORY, optional])
    assert (done.returncode, "wrod" in done.stderr) == (0, True)


def test_validate_connects_to_nothing(toolbox):
    done = toolbox.run("validate", config=[MEMORY | {"database": "new.db"}, ONE])
    assert (done.returncode, done.stdout, done.stderr) == (0, "valid: 1 source, 1 tool, 0 warnings\n", "")
    assert not (toolbox.dir / "new.db").exists()


@pytest.mark.parametrize(
    ("risky", "warning"),
    [
        (tool("t", "sqlite-sql", statement="SELECT {{.word}}", templateParameters=[WORD]), "escape"),
        (tool("t", "sqlite-execute-sql"), "guard"),
        (ONE | {"scopesRequired": ["read"]}, "nothing checks"),
        ({"kind": "resourceTemplate", "name": "r", "type": "file", "uriTemplate": "file:///{path}"}, "allowedPaths"),
        (ONE | {"description": "${TEXT:-x}"}, "not the shell's"),
    ],
)
def test_validate_warns_of_risks(toolbox, risky, warning):
    done = toolbox.run("validate", config=[MEMORY, risky])
    assert done.returncode == 0
    assert re.match(rf"tools\.yaml:\d+:\d+: warning: .*{warning}", done.stderr)


SECURE_ITEM = {"name": "id", "type": "string", "description": "One id.", "secure": True}


@pytest.mark.parametrize(
    "broken",
    [
        ONE
        | {"name": "t", "parameters": [{"name": "ids", "type": "array", "description": "Ids.", "items": SECURE_ITEM}]},
        tool("t", "sqlite-sql", statement="SELECT '{{1,2}}'"),
        ONE | {"name": "t", "authRequired": ["nobody"]},
        {"kind": "prompt", "name": "t", "messages": [{"content": "{{"}]},
    ],
)
def test_a_part_that_cannot_work_fails_validate_but_not_the_others(toolbox, broken):
    done = toolbox.run("validate", config=[MEMORY, ONE, broken])
    assert done.returncode == 1
    assert '"t"' in done.stderr
    assert toolbox.invoke("one") == [{"n": 1}]


@pytest.mark.parametrize(("engine", "mark"), [("sqlite", "?"), ("postgres", "$1"), ("mariadb", "?")])
def test_validate_has_the_database_check_each_statement(toolbox, request, engine, mark):
    database = request.getfixturevalue(engine)
    database.sql("CREATE TABLE items (word text)")
    source = database.source()
    sql = f"{source['type']}-sql"
    config = [
        source,
        tool("good", sql, statement=f"INSERT INTO items VALUES ({mark})", parameters=[WORD]),
        tool("misspelt", sql, statement="SELECT * FROM itmes"),
        tool("miscounted", sql, statement=f"SELECT * FROM items WHERE word = {mark}"),
        tool("unused", sql, statement="SELECT * FROM items", parameters=[WORD]),
    ]
    assert toolbox.run("validate", config=config).returncode == 0
    done = toolbox.run("validate", "--connect")
    assert done.returncode == 1
    faulty = re.findall(r'^tools\.yaml:\d+:\d+: tool "(\w+)"', done.stderr, re.MULTILINE)
    assert faulty == ["misspelt", "miscounted", "unused"]
    assert database.sql("SELECT count(*) FROM items") == "0"


@pytest.mark.parametrize("form", ["a b.db", "a b.db?_pragma=foreign_keys(1)", "file:a%20b.db", "file://{}/a b.db"])
def test_validate_reports_a_missing_sqlite_file_and_creates_none(toolbox, form):
    source = MEMORY | {"name": "file", "database": form.format(toolbox.dir)}
    done = toolbox.run("validate", "--connect", config=[MEMORY, ONE, source])
    assert (done.returncode, "does not exist" in done.stderr) == (1, True)
    assert not (toolbox.dir / "a b.db").exists()
    toolbox.invoke("one")
    assert toolbox.run("validate", "--connect").returncode == 0


@pytest.mark.parametrize(("count", "offer"), [(0, "has no tools"), (2, "has t00 and t01"), (30, "t18 and 11 more")])
def test_invoke_says_which_tools_there_are(toolbox, count, offer):
    config = [MEMORY, *(ONE | {"name": f"t{i:02}"} for i in range(count))] if count else ""
    assert offer in toolbox.run("invoke", "something", config=config).stderr


def test_migrate_takes_the_servers_flags_and_passes_over_prebuilt_sets(toolbox):
    done = toolbox.run("migrate", "--dry-run", "--prebuilt", "sqlite", "--config", "tools.yaml", config=NESTED)
    assert done.stdout == FLAT
    assert "cannot be migrated" in toolbox.run("migrate", "--prebuilt", "sqlite").stderr


@pytest.fixture
def schema(toolbox):
    printed = json.loads(toolbox.run("schema").stdout)
    jsonschema.Draft7Validator.check_schema(printed)
    return jsonschema.Draft7Validator(printed)


def with_parts(text):
    return re.sub(r"(?m)^#include (\S+)$", lambda line: (ROOT / "prebuilt/parts" / line[1]).read_text(), text)


@pytest.mark.slow
def test_the_schema_accepts_real_configurations(schema):
    paths = [*ROOT.glob("prebuilt/*.yaml"), *ROOT.glob("examples/**/tools.yaml")]
    suites = [json.loads(path.read_text()) for path in ROOT.glob("tests/compat/wire/*.json")]
    texts = [NESTED, FLAT, *(with_parts(path.read_text()) for path in paths)]
    texts += ["\n".join(suite["config"]).replace("@{", "${") for suite in suites if "config" in suite]
    assert len(texts) > 10
    for text in texts:
        # Within braces a placeholder is no YAML, so it is disguised while the text is read.
        for document in yaml.safe_load_all(re.sub(r"\$\{(\w+)\}", r"$<\1>", text)):
            schema.validate(json.loads(re.sub(r"\$<(\w+)>", r"${\1}", json.dumps(document))))


def test_the_schema_describes_every_field(schema):
    fields = {name: field for name, field in schema.schema["definitions"].items() if "." in name}
    assert [name for name, field in fields.items() if not field.get("description")] == []


@pytest.mark.parametrize(
    "document",
    [
        MEMORY | {"type": "sqlight"},
        MEMORY | {"readOnly": "yes"},
        {"kind": "source", "name": "db", "database": "x"},
        {"kind": "tool", "name": "t", "type": "sqlite-sql", "source": "db", "description": "No statement."},
        ONE | {"paramters": []},
        tool("t", "sqlite-sql", statement="SELECT ?", parameters=[WORD | {"type": "int"}]),
        tool("t", "sqlite-sql", statement="SELECT ?", parameters=[WORD | {"type": "array", "items": {"name": "i"}}]),
        {"kind": "group", "name": "g", "ttlMs": -1},
        {"kind": "promptset", "name": "p"},
        {"kind": "prompt"},
        {"tool": {}},
        {"sources": {"db": {"kind": "sqlight"}}},
        {"sources": {"db": {"kind": "sqlite"}}},
        {"sources": {"db": {"database": "x"}}},
    ],
)
def test_the_schema_refuses_what_the_loader_does(toolbox, schema, document):
    assert not schema.is_valid(document)
    assert toolbox.run("validate", config=[MEMORY, document] if "source" in document else [document]).returncode == 1


def test_migrate_keeps_order_placeholders_and_the_old_file(toolbox):
    real = toolbox.write(NESTED, "real/shop.yaml")
    real.chmod(0o600)
    (toolbox.dir / "tools.yaml").symlink_to(real)
    backup = toolbox.dir / "tools.yaml.bak"
    assert toolbox.run("migrate", "--dry-run").stdout == FLAT
    assert (real.read_text(), backup.exists()) == (NESTED, False)
    for _ in range(2):  # The second run finds nothing to do, and so leaves the backup alone.
        assert toolbox.run("migrate").returncode == 0
        assert (real.read_text(), backup.read_text()) == (FLAT, NESTED)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (real, backup)] == [0o600, 0o600]
    assert toolbox.invoke("echo") == [{"word": "5", "suffix": "a #b"}]


def test_a_failed_migration_loses_nothing(toolbox):
    files = {"faulty.yaml": NESTED + "toolz: {}\n", "good.yaml": NESTED, "stuck.yaml": NESTED}
    for name, text in files.items():
        toolbox.write(text, name)
    (toolbox.dir / "stuck.yaml.bak").mkdir()
    done = toolbox.run("migrate", "--config-folder", ".")
    assert done.returncode == 1
    assert "toolz" in done.stderr
    assert "stuck.yaml.bak" in done.stderr
    found = {path.name: path.read_text() for path in toolbox.dir.iterdir() if path.is_file()}
    assert found == files | {"good.yaml": FLAT, "good.yaml.bak": NESTED}


def run_script(toolbox, script, *words, **env):
    folders = [toolbox.binary.parent, os.path.dirname(find_program("node"))]
    env = toolbox.env | env | {"PATH": os.pathsep.join(map(str, folders))}
    done = subprocess.run([script, *words], env=env, cwd=toolbox.dir.parent, capture_output=True, check=True)
    return json.loads(done.stdout)


def test_a_skill_describes_and_runs_its_tools(toolbox):
    flags = ["--name", "shop", "--description", "Use: often", "--additional-notes", "Be brief.", "--output-dir", "a,b"]
    assert toolbox.run("skills-generate", *flags, "--license-header", "// Ours", config=NESTED).returncode == 0
    skill = toolbox.dir / "a,b/shop-all"
    page = (skill / "SKILL.md").read_text()
    assert yaml.safe_load(page.split("---\n")[1]) == {"name": "shop-all", "description": "Use: often"}
    assert "Be brief." in page
    assert '| word | string | A \\| B. | No | `"5"` |' in page
    assert (skill / "assets/tools.yaml").read_text() == NESTED
    script = skill / "scripts/echo.js"
    assert list(script.parent.iterdir()) == [script]
    assert "\n// Ours\n" in script.read_text()
    assert run_script(toolbox, script, '{"word": "it\'s"}', SUFFIX="") == [{"word": "it's", "suffix": "a #b"}]
    assert run_script(toolbox, script, CLAUDECODE="1", CLAUDE_PLUGIN_OPTION_SUFFIX="c")[0]["suffix"] == "c"
    (toolbox.dir / ".env").write_text("# Settings\nSUFFIX = 'g'\n")
    assert run_script(toolbox, script, GEMINI_CLI="1")[0]["suffix"] == "g"


def test_a_skill_leaves_out_tools_with_secure_parameters(toolbox):
    mine = tool("mine", "sqlite-sql", statement="SELECT ?", parameters=[WORD | {"secure": True}])
    source = MEMORY | {"database": "${UNSET}", "maxConnections": "${UNSET}"}
    done = toolbox.run("skills-generate", "--name", "s", config=[source, ONE, mine])
    assert done.returncode == 0
    assert "WARN" in done.stderr
    assert "mine" in done.stderr
    assert "mine" not in (toolbox.dir / "skills/s/SKILL.md").read_text()
    assert os.listdir(toolbox.dir / "skills/s/scripts") == ["one.js"]


@pytest.mark.parametrize("prebuilt", sorted(path.stem for path in ROOT.glob("prebuilt/*.yaml")))
def test_each_prebuilt_set_makes_skills_without_its_variables(toolbox, prebuilt):
    done = toolbox.run("skills-generate", "--prebuilt", prebuilt)
    assert done.returncode == 0, done.stderr
    assert list(toolbox.dir.glob(f"skills/{prebuilt}*/scripts/*.js"))


def test_skills_need_no_address_of_a_source(toolbox):
    config = [
        {"kind": "source", "name": "cache", "type": "redis", "address": ["${ADDRESS}"]},
        {"kind": "source", "name": "web", "type": "http", "baseUrl": "${URL}"},
        {"kind": "source", "name": "documents", "type": "mongodb", "uri": "${URI}"},
        tool("ping", "redis", "cache", commands=[["PING"]]),
        tool("get", "http", "web", method="GET", path="/"),
    ]
    done = toolbox.run("skills-generate", "--name", "s", config=config)
    assert done.returncode == 0, done.stderr
    assert sorted(os.listdir(toolbox.dir / "skills/s/scripts")) == ["get.js", "ping.js"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [([], "--name is required"), (["--group", "none"], "no group"), (["--name", "../up"], "cannot be the name")],
)
def test_skills_generate_explains_a_refusal(toolbox, flags, message):
    done = toolbox.run("skills-generate", *flags, config=[MEMORY, ONE])
    assert done.returncode == 1
    assert message in done.stderr
