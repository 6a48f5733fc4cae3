"""The library as its users get it: installed, moved elsewhere, and linked into the example in each documented way."""

import os
import re
import subprocess

import pytest

from support import ROOT, WAIT_TIMEOUT, find_program, unavailable
from support.process import BUILDS
from support.tenants import EXAMPLE, rows_for, rows_in, serve_tenants

pytestmark = pytest.mark.builds("release")
MANUAL = (ROOT / "docs/client.md").read_text()


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=4 * WAIT_TIMEOUT, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def prefix(build, tmp_path):
    if not (BUILDS[build] / "client/libtoolbox-client.a").exists():
        unavailable("the client library is not built")
    run("cmake", "--install", BUILDS[build] / "client", "--prefix", tmp_path / "first")
    return (tmp_path / "first").rename(tmp_path / "moved")


def library(prefix, suffix):
    return next(prefix.glob(f"lib*/**/libtoolbox-client.{suffix}"))


def symbols(*arguments):
    return {name.partition("@")[0] for name in run("nm", "--just-symbols", *arguments).split()}


def test_the_header_names_all_that_is_exported(prefix):
    header = (prefix / "include/toolbox/client.h").read_text()
    declared = set(re.findall(r"\b(tbx_\w+)\(", header)) - {"tbx_getter"}
    assert "tbx_call" in declared
    assert symbols("--defined-only", "--dynamic", library(prefix, "so")) == declared
    assert symbols("--defined-only", "--extern-only", library(prefix, "a")) == declared


def test_nothing_in_the_library_can_print_or_exit(prefix):
    used = symbols("--undefined-only", library(prefix, "a"))
    assert "curl_multi_perform" in used
    banned = (
        r"_*(std(out|err)|v?[fd]?printf(_chk)?|f?puts|f?write|perror|syslog|exit|assert_fail|signal|sigaction|tb.*)"
    )
    assert [name for name in used if re.fullmatch(banned, name)] == []


def test_the_header_is_strict_c_and_cpp(prefix, tmp_path):
    source = "#include <toolbox/client.h>\nint main(void) { return tbx_call(NULL, NULL, NULL) != NULL; }\n"
    folder = library(prefix, "so").parent
    flags = ["-Wall", "-Wextra", "-Werror", "-pedantic", f"-I{prefix}/include", f"-L{folder}", f"-Wl,-rpath,{folder}"]
    for compiler, language, standard in ("cc", "c", "c99"), (find_program("clang++"), "c++", "c++11"):
        run(compiler, f"-x{language}", f"-std={standard}", *flags, "-", "-ltoolbox-client", input=source, cwd=tmp_path)
        run(tmp_path / "a.out")


def test_the_example_links_as_the_manual_says(prefix, tmp_path, toolbox, postgres):
    url = serve_tenants(toolbox, postgres).url
    shared = library(prefix, "so")
    (tmp_path / "agent.c").write_text((EXAMPLE / "agent.c").read_text())
    programs = {}  # whether each needs the shared library

    env = os.environ | {"PKG_CONFIG_PATH": str(shared.parent / "pkgconfig")}
    for number, line in enumerate(re.findall(r"^cc agent\.c .*", MANUAL, re.M)):
        run("sh", "-c", line, cwd=tmp_path, env=env)
        programs[(tmp_path / "agent").rename(tmp_path / f"agent{number}")] = "--static" not in line

    lines = re.search(r"```cmake\n(.*?)```", MANUAL, re.S)[1]
    static = "add_executable(alone agent.c)\ntarget_link_libraries(alone toolbox::client-static)\n"
    (tmp_path / "CMakeLists.txt").write_text(f"cmake_minimum_required(VERSION 3.25)\nproject(p C)\n{lines}{static}")
    run("cmake", "-GNinja", "-Bout", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    run("cmake", "--build", "out", cwd=tmp_path)
    programs |= {tmp_path / "out/agent": True, tmp_path / "out/alone": False}

    assert list(programs.values()) == [True, False, True, False]
    for program, is_shared in programs.items():
        assert ("libtoolbox-client.so.1" in run("objdump", "--private-headers", program)) == is_shared
        for tenant in "acme", "globex":
            output = run(program, url, tenant, env={"LD_LIBRARY_PATH": str(shared.parent)} if is_shared else {})
            assert rows_in(output) == rows_for(tenant)
