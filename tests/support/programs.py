"""Other people's programs: finding them, installing them from conda-forge, and running them as servers."""

import fcntl
import getpass
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn
from unittest import SkipTest

from support.system import ROOT, TOOLS


def unavailable(reason: str) -> NoReturn:
    """Skips the test, except in CI, where everything has to run."""
    if os.environ.get("CI") == "true":
        raise RuntimeError(reason)
    raise SkipTest(reason)


def find_program(name: str) -> str:
    """A program on the PATH, or where Debian keeps servers."""
    postgres = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    found = shutil.which(name, path=os.pathsep.join([*postgres, *os.get_exec_path(), "/usr/sbin"]))
    return found or unavailable(f"{name} is not installed")


def _folder_name(*words: str) -> str:
    return re.sub(r"[^\w.]+", "-", "-".join(words))


def install_once(kind: str, packages: tuple[str, ...], install: Callable[[Path], object], pins: str = "") -> Path:
    prefix = TOOLS / kind / _folder_name(*packages)
    marker = prefix / "installed"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with (prefix.parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not marker.exists() or marker.read_text() != pins:
            shutil.rmtree(prefix, ignore_errors=True)
            install(prefix)
            marker.write_text(pins)
    return prefix / "bin"


def _lock_file(kind: str, packages: tuple[str, ...]) -> Path:
    path = ROOT / "scripts/locks" / f"{_folder_name(kind, *packages)}.txt"
    assert path.exists(), f"these packages have no lock yet: run scripts/lock {kind} {shlex.join(packages)}"
    return path


def conda_bin(*packages: str) -> Path:
    """The bin folder of an environment with these conda-forge packages, which is installed on first use."""
    pins = _lock_file("conda", packages)

    def install(prefix: Path) -> None:
        command = [find_program("micromamba"), "create", "-qy", "-p", str(prefix), "-c", "conda-forge"]
        subprocess.run([*command, "--file", pins], check=True)

    return install_once("conda", packages, install, pins.read_text())


def pip_bin(*packages: str) -> Path:
    """The same for PyPI packages whose dependencies clash with those of the tests."""
    pins = _lock_file("pip", packages)

    def install(prefix: Path) -> None:
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
        pip = [sys.executable, "-m", "pip", "--python", prefix / "bin/python", "--disable-pip-version-check"]
        subprocess.run([*pip, "install", "--quiet", "--no-compile", "--no-deps", "--requirement", pins], check=True)

    return install_once("pip", packages, install, pins.read_text())


def wheel_files(package: str, python: str, system: str) -> Path:
    """The files of a PyPI wheel that was built for another Python or C library, without its dependencies."""

    def install(prefix: Path) -> None:
        pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "install", "--quiet", "--no-compile"]
        wheel = ["--only-binary=:all:", "--python-version", python, "--platform", system, "--ignore-requires-python"]
        subprocess.run([*pip, "--no-deps", *wheel, "--target", prefix, package], check=True)

    return install_once("wheel", (package, python, system), install).parent


def maven_jars(artifact: str) -> Path:
    """A folder with the jars of GROUP:ARTIFACT:VERSION and of all that it needs, from Maven Central."""
    pins = _lock_file("maven", (artifact,))

    def item(pin: str) -> str:
        group, name, kind, *classifier, version = pin.split(":")
        parts = {"groupId": group, "artifactId": name, "type": kind, "version": version}
        parts |= {"classifier": classifier[0]} if classifier else {}
        return f"<artifactItem>{''.join(f'<{key}>{value}</{key}>' for key, value in parts.items())}</artifactItem>"

    def install(prefix: Path) -> None:
        items = "".join(map(item, pins.read_text().splitlines()[1:]))
        prefix.mkdir()
        (prefix / "pom.xml").write_text(f"""<project>
            <modelVersion>4.0.0</modelVersion><groupId>t</groupId><artifactId>t</artifactId><version>1</version>
            <build><plugins><plugin><artifactId>maven-dependency-plugin</artifactId><version>3.8.1</version>
                <configuration>
                    <outputDirectory>bin</outputDirectory><prependGroupId>true</prependGroupId>
                    <artifactItems>{items}</artifactItems>
                </configuration>
            </plugin></plugins></build></project>""")
        maven = [find_program("mvn"), "--batch-mode", "--quiet", "--strict-checksums"]
        subprocess.run(
            [*maven, f"-Dmaven.repo.local={prefix.parent}/repository", "dependency:copy"], cwd=prefix, check=True
        )

    return install_once("maven", (artifact,), install, pins.read_text())


def slow_node_modules() -> Path:
    """The npm packages of tests/slow_packages, which only slow tests need and so scripts/test does not install."""
    folder = ROOT / "tests/slow_packages"

    def install(prefix: Path) -> None:
        shutil.copytree(folder, prefix)
        flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.run([find_program("npm"), "ci", *flags], cwd=prefix, check=True)

    pins = (folder / "package-lock.json").read_text()
    return install_once("npm", (folder.name,), install, pins).parent / "node_modules"


def _debian_mirror() -> str:
    """Where this machine gets the packages of its own release."""
    command = [find_program("apt-get"), "indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)"]
    targets = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    mirrors = dict(target.split() for target in targets if len(target.split()) == 2)
    return mirrors.get(platform.freedesktop_os_release()["VERSION_CODENAME"]) or unavailable("apt has no Debian mirror")


def debian_bin(*packages: str, release: str | None = None, with_dependencies: bool = False) -> Path:
    """The same for Debian packages that are only unpacked: installing would start a server, or mix in another release.

    It fetches lists of its own, because the machine's may be absent or stale, and so it needs no root.
    """

    def install(prefix: Path) -> None:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "lists/partial").mkdir(parents=True)
            options = {"Dir::State::Lists": folder / "lists", "Dir::Cache": folder}
            options |= {"APT::Sandbox::User": getpass.getuser()}
            if release:
                keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
                (folder / "other.list").write_text(f"deb [signed-by={keyring}] {_debian_mirror()} {release} main\n")
                options |= {"Dir::Etc::SourceParts": folder, "Dir::Etc::SourceList": os.devnull}
                options |= {"Dir::State::Status": os.devnull}
            apt = [find_program("apt-get"), "-qq", *(f"-o{key}={value}" for key, value in options.items())]
            subprocess.run([*apt, "update"], check=True)
            fetch = ["install", "--download-only", "--no-install-recommends"] if with_dependencies else ["download"]
            subprocess.run([*apt, *fetch, *packages], cwd=folder, check=True)
            for package in folder.rglob("*.deb"):
                subprocess.run(["dpkg-deb", "-x", package, prefix], check=True)
        (prefix / "bin").symlink_to("usr/bin")

    return install_once("debian", (*packages, *filter(None, [release])), install)


def other_release_command(root: Path, program: str) -> list[Any]:
    """Runs a program that `debian_bin` unpacked in `root`, with the C library that was unpacked beside it."""
    [loader] = {path.resolve() for path in root.glob("**/lib/*-linux-gnu/ld-linux-*")}
    folders = sorted({str(library.parent) for library in root.rglob("lib*.so*")})
    return [loader, "--library-path", os.pathsep.join(folders), root / program]
