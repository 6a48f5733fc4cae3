"""The self-contained binaries of `scripts/package portable`, and each way to install one."""

import hashlib
import json
import shutil
import ssl
import struct
import subprocess
import sys
import tarfile
import zipfile

import pytest

from support import HOST, ROOT, Launcher, conda_bin, find_program, tool
from support.certificates import make_certificate
from support.portable import BUILD_TIMEOUT, packages, program
from support.relay import Relay
from support.toolchains import output_of
from test_compat import FILES, check

pytestmark = [pytest.mark.slow, pytest.mark.timeout(BUILD_TIMEOUT)]

TARGETS = ["linux-x64", "linux-arm64", "macos-arm64", "macos-x64", "windows-x64"]
BUNDLED = "curl freetds libevent libyaml llhttp mariadb mongoc openssl pcre2 pg_query sqlite utf8proc yyjson zlib"


def contents_of(package):
    if zipfile.is_zipfile(package):
        with zipfile.ZipFile(package) as archive:
            return {name.rpartition("/")[2]: archive.read(name) for name in archive.namelist()}
    with tarfile.open(package) as archive:
        return {entry.name.rpartition("/")[2]: archive.extractfile(entry).read() for entry in archive}


def try_example(*command):
    assert output_of(sys.executable, ROOT / "packaging/try_example.py", *command, timeout=300) == "the example works\n"


@pytest.mark.parametrize("target", TARGETS)
def test_each_package_is_small_and_has_its_checksum_and_notices(target):
    paths, sums = packages(target)
    for path in paths:
        assert path.stat().st_size < 25_000_000
        assert sums[path.name] == hashlib.sha256(path.read_bytes()).hexdigest()
        files = contents_of(path)
        assert {"toolbox", "toolbox.exe"} & set(files) and b"Apache License" in files["LICENSE"]
        assert [name for name in BUNDLED.split() if f"==== {name} " not in files["THIRD-PARTY-NOTICES"].decode()] == []
    assert all(any(name.startswith(library) for name in sums) for library in ("mariadb-connector-c-", "freetds-"))


@pytest.mark.parametrize("target", ["linux-x64", "linux-arm64"])
def test_linux_needs_no_c_library(target):
    """So it is the same program on an old glibc and on musl."""
    headers = output_of(find_program("readelf"), "--program-headers", "--dynamic", program(target))
    assert "LOAD" in headers and "INTERP" not in headers and "NEEDED" not in headers


@pytest.mark.parametrize("target, processor", [("macos-arm64", 0x0100000C), ("macos-x64", 0x01000007)])
def test_macos_needs_only_its_own_libraries(target, processor):
    magic_64, load_dylib = 0xFEEDFACF, 0xC
    image = program(target).read_bytes()
    magic, found, _, _, count = struct.unpack_from("<5I", image)
    assert (magic, found) == (magic_64, processor)
    at, libraries = 32, []
    for _ in range(count):
        command, size, name_at = struct.unpack_from("<3I", image, at)
        if command == load_dylib:
            libraries.append(image[at + name_at : at + size].rstrip(b"\0").decode())
        at += size
    assert libraries and all(library.startswith("/usr/lib/") for library in libraries)


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize("target", ["linux-x64", "linux-arm64"])
def test_cases(target, file, tmp_path):
    binary = program(target)
    if target == "linux-arm64":
        binary = tmp_path / "toolbox"
        binary.write_text(f'#!/bin/sh\nexec "{find_program("qemu-aarch64")}" "{program(target)}" "$@"\n')
        binary.chmod(0o755)
    check(binary, file)


@pytest.mark.parametrize(
    "bundle",
    [
        "etc/ssl/certs/ca-certificates.crt",
        "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "etc/ssl/ca-bundle.pem",
        "etc/ssl/cert.pem",
    ],
)
def test_it_finds_the_roots_of_each_system(bundle, tmp_path, web):
    """The root folder holds nothing but the binary, its configuration and the certificate."""
    shutil.copy(program("linux-x64"), tmp_path)
    make_certificate(tmp_path, "own")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "own.pem", tmp_path / "own.key")
    with Relay(web.port, context) as front:
        source = web.source(baseUrl=f"https://{HOST}:{front.port}")
        Launcher(tmp_path / "toolbox", tmp_path, {}).write([source, tool("get", "http", method="GET", path="/")])
        command = [find_program("unshare"), "--map-root-user", f"--root={tmp_path}", "/toolbox", "invoke", "get"]
        assert "certificate" in subprocess.run(command, env={}, capture_output=True, text=True).stderr

        (tmp_path / bundle).parent.mkdir(parents=True)
        shutil.copy(tmp_path / "own.pem", tmp_path / bundle)
        assert json.loads(output_of(*command, "--log-level=error", env={}))["method"] == "GET"


def test_the_archive_runs_the_example(tmp_path):
    (archive, _, _), _ = packages("linux-x64")
    output_of("tar", "-xf", archive, "--strip-components=1", cwd=tmp_path)
    assert (tmp_path / "examples/shop/tools.yaml").exists()
    try_example(tmp_path / "toolbox")


def test_npm_installs_the_command(tmp_path):
    (_, _, package), _ = packages("linux-x64")
    output_of(find_program("npm"), "install", "--global", "--offline", "--prefix", tmp_path, package, timeout=300)
    try_example(tmp_path / "bin/toolbox")


@pytest.mark.parametrize("way", ["wheel", "folder", "git"])
def test_pip_installs_the_command(way, tmp_path):
    (_, wheel, _), _ = packages("linux-x64")
    wanted = {"wheel": wheel, "folder": ROOT, "git": f"git+{ROOT.as_uri()}"}[way]
    output_of(sys.executable, "-m", "venv", "--without-pip", tmp_path)
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "bin/python"]
    output_of(*pip, "install", "--no-cache-dir", wanted, timeout=BUILD_TIMEOUT)
    try_example(tmp_path / "bin/toolbox")


def test_the_workflow_passes_actionlint():
    output_of(conda_bin("actionlint") / "actionlint", *(ROOT / ".github/workflows").iterdir())
