"""The ways to get a running toolbox: scripts/run, the Debian package, and a clone with `cmake --install`."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from support import HOST, ROOT, Daemon, Launcher, find_program, free_port, is_listening, tool, unavailable

pytestmark = [pytest.mark.builds("release"), pytest.mark.timeout(1200), pytest.mark.usefixtures("binary")]

INSTALLED = [
    "bin/toolbox",
    "include/toolbox/client.h",
    "lib*/**/libtoolbox-client.so.1",
    "lib/systemd/system/toolbox.service",
    "share/bash-completion/completions/toolbox",
    "share/doc/toolbox/README.md",
    "share/doc/toolbox/docs/tutorial.md",
    "share/doc/toolbox/examples/shop/tools.yaml",
    "share/fish/vendor_completions.d/toolbox.fish",
    "share/man/man1/toolbox.1*",
    "share/zsh/vendor-completions/_toolbox",
]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def check_installation(prefix, postgres, env):
    """All files are there, and a secure parameter reaches PostgreSQL, whose library loads late."""
    assert [pattern for pattern in INSTALLED if not list(prefix.glob(pattern))] == []
    postgres.sql("CREATE TABLE orders AS VALUES (1, 'acme'), (2, 'globex')")
    customer = {"name": "customer", "type": "string", "secure": True}
    statement = "SELECT column1 AS id FROM orders WHERE column2 = $1"
    with Launcher(prefix / "bin/toolbox", prefix, env) as installed:
        config = [postgres.source(), tool("orders", "postgres-sql", statement=statement, parameters=[customer])]
        client = installed.serve(config).client()
        assert client.tools()["orders"]["inputSchema"]["properties"] == {}
        assert client.rows("orders", secure={"customer": "globex"}) == [{"id": 2}]


def test_the_package_works_outside_the_checkout(tmp_path, postgres, offline_env):
    dpkg_deb = find_program("dpkg-deb")
    package = Path(run(ROOT / "scripts/package").strip())
    assert package.stat().st_size < 2_000_000
    needs = set(re.split(r"[\s,]+", run(dpkg_deb, "--field", package, "Depends", "Recommends")))
    assert {"libc6", "libyaml-0-2", "libmariadb3", "libsqlite3-0"} <= needs
    run(dpkg_deb, "--extract", package, tmp_path)
    check_installation(tmp_path / "usr", postgres, offline_env)


@pytest.mark.slow
def test_a_clone_builds_and_installs_with_only_some_drivers(tmp_path, postgres, offline_env):
    if not (ROOT / ".git").exists():
        unavailable("this is not a git checkout")
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    run("git", "clone", "--quiet", ROOT.as_uri(), clone)
    drivers = {path.name for path in clone.glob("src/drivers/*")} - {"postgres"}
    switches = [f"-DTOOLBOX_WITH_{name.upper()}=OFF" for name in drivers]
    # Not optimised, which saves most of the time. The package's test has the optimised build.
    run("cmake", "-B", "build", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None", *switches, cwd=clone)
    run("cmake", "--build", "build", "--parallel", str(os.cpu_count()), cwd=clone)
    run("cmake", "--install", "build", "--prefix", prefix, cwd=clone)
    run("rm", "-rf", clone)
    check_installation(prefix, postgres, offline_env)

    env = {"SQLITE_DATABASE": ":memory:"}
    assert run(prefix / "bin/toolbox", "invoke", "list_tables", "--prebuilt=sqlite", env=env) == "[]\n"


def test_the_request_that_scripts_run_prints_is_answered(tmp_path):
    port = free_port()
    with Daemon([ROOT / "scripts/run", "--port", port], tmp_path / "log", lambda: is_listening(port)) as server:
        request = re.search(r"^curl .*?\n\n", server.log, re.M | re.S)[0]
        reply = json.loads(run("bash", "-c", request, cwd=tmp_path, env={"PATH": os.environ["PATH"]}))
    assert [json.loads(item["text"])["id"] for item in reply["result"]["content"]] == [1, 3, 6]
    assert server.process.returncode == 0


def test_the_link_is_an_ordinary_one(binary):
    headers = run(find_program("readelf"), "--program-headers", "--dynamic", binary)
    assert "GNU_RELRO" in headers and "BIND_NOW" in headers
    assert not re.search(r"NEEDED.*lib(ssl|crypto|curl|mariadb|mongoc)", headers)
    assert run(binary, "--version", env={"LD_BIND_NOW": "1"}).startswith("toolbox version ")


def test_an_optional_library_that_lacks_a_function_is_named(toolbox):
    """An empty library stands in for one that is too old."""
    run("cc", "-shared", "-xc", os.devnull, "-o", toolbox.dir / "libmariadb.so.3")
    login = {"host": HOST, "port": free_port(), "database": "d", "user": "u", "password": "p"}
    config = [
        {"kind": "source", "name": "db", "type": "mysql", **login},
        tool("one", "mysql-sql", statement="SELECT 1"),
    ]
    done = toolbox.run("invoke", "one", config=config, env={"LD_LIBRARY_PATH": str(toolbox.dir)})
    assert done.returncode == 1 and "the library libmariadb.so.3 is too old: it has no m" in done.stderr
