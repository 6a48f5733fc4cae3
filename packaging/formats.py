"""One binary as an archive, a wheel and an npm package. Each holds the licenses, and no code but the binary."""

import base64
import gzip
import hashlib
import io
import json
import stat
import tarfile
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from product import LICENSE, NAME, ROOT, SUMMARY, VERSION
from targets import Build

PYTHON_NAME = f"{NAME.replace('-', '_')}-{VERSION}"
SOURCE_FILES = ["CMakeLists.txt", "LICENSE", "README.md", "pyproject.toml"]
SOURCE_FOLDERS = ["client", "cmake", "docs", "examples", "packaging", "prebuilt", "scripts", "src", "ui"]
FIXED_TIME = 946684800  # 2000-01-01, so that the same contents give the same checksum


class Member(NamedTuple):
    name: str
    contents: bytes
    mode: int = 0o644


def _copy(path: Path, name: str) -> Member:
    return Member(name, path.read_bytes(), 0o755 if path.stat().st_mode & stat.S_IXUSR else 0o644)


def _copy_folder(folder: Path, name: str) -> list[Member]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return [_copy(path, f"{name}/{path.relative_to(folder).as_posix()}") for path in paths]


def _copy_licenses(build: Build, folder: str) -> list[Member]:
    return [_copy(path, f"{folder}/{path.name}") for path in build.licenses]


def _write_tar(path: Path, members: Iterable[Member]) -> Path:
    with gzip.GzipFile(path, "wb", 6, mtime=0) as packed, tarfile.open(fileobj=packed, mode="w") as archive:
        for member in members:
            entry = tarfile.TarInfo(member.name)
            entry.size, entry.mode, entry.mtime = len(member.contents), member.mode, FIXED_TIME
            archive.addfile(entry, io.BytesIO(member.contents))
    return path


def _write_zip(path: Path, members: Iterable[Member]) -> Path:
    with zipfile.ZipFile(path, "w") as archive:
        for member in members:
            entry = zipfile.ZipInfo(member.name)
            entry.external_attr = (stat.S_IFREG | member.mode) << 16
            archive.writestr(entry, member.contents, zipfile.ZIP_DEFLATED)
    return path


def write_archive(build: Build, into: Path) -> Path:
    top = f"{NAME}-{VERSION}-{build.target.name}"
    members = [_copy(build.program, f"{top}/{build.target.program}"), _copy(ROOT / "README.md", f"{top}/README.md")]
    members += _copy_licenses(build, top)
    for folder in "docs", "examples":
        members += _copy_folder(ROOT / folder, f"{top}/{folder}")
    if build.target.npm_os == "win32":
        return _write_zip(into / f"{top}.zip", members)
    return _write_tar(into / f"{top}.tar.gz", members)


def python_metadata() -> bytes:
    return f"Metadata-Version: 2.2\nName: {NAME}\nVersion: {VERSION}\nSummary: {SUMMARY}\nLicense: {LICENSE}\n".encode()


def _record_line(member: Member) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(member.contents).digest()).rstrip(b"=").decode()
    return f"{member.name},sha256={digest},{len(member.contents)}\n"


def write_wheel(build: Build, into: Path) -> Path:
    """The binary is the wheel's script, so no interpreter starts in front of it."""
    info = f"{PYTHON_NAME}.dist-info"
    tags = "".join(f"Tag: py3-none-{platform}\n" for platform in build.target.wheel_platforms)
    members = [
        _copy(build.program, f"{PYTHON_NAME}.data/scripts/{build.target.program}"),
        *_copy_licenses(build, f"{info}/licenses"),
        Member(f"{info}/METADATA", python_metadata()),
        Member(f"{info}/WHEEL", f"Wheel-Version: 1.0\nGenerator: {NAME}\nRoot-Is-Purelib: false\n{tags}".encode()),
    ]
    record = "".join(map(_record_line, members)) + f"{info}/RECORD,,\n"
    members.append(Member(f"{info}/RECORD", record.encode()))
    return _write_zip(into / f"{PYTHON_NAME}-py3-none-{'.'.join(build.target.wheel_platforms)}.whl", members)


def write_npm_package(build: Build, into: Path) -> Path:
    """Each stands alone, since a package that chose among them would have to find them in a registry."""
    target = build.target
    manifest = {
        "name": f"{NAME}-{target.name}",
        "version": VERSION,
        "description": SUMMARY,
        "license": LICENSE,
        "os": [target.npm_os],
        "cpu": [target.npm_cpu],
        "bin": {"toolbox": f"bin/{target.program}"},
    }
    members = [
        Member("package/package.json", json.dumps(manifest, indent=2).encode()),
        _copy(build.program, f"package/bin/{target.program}"),
        *_copy_licenses(build, "package"),
    ]
    return _write_tar(into / f"{NAME}-{target.name}-{VERSION}.tgz", members)


def write_source(into: Path) -> Path:
    """What it takes to build toolbox, in the form that pip installs from."""
    members = [Member(f"{PYTHON_NAME}/PKG-INFO", python_metadata())]
    members += [_copy(ROOT / name, f"{PYTHON_NAME}/{name}") for name in SOURCE_FILES]
    for folder in SOURCE_FOLDERS:
        members += _copy_folder(ROOT / folder, f"{PYTHON_NAME}/{folder}")
    return _write_tar(into / f"{PYTHON_NAME}.tar.gz", members)


def write_library_sources(build: Build, into: Path) -> list[Path]:
    """MariaDB Connector/C and FreeTDS are under the LGPL, so their source is offered wherever the binaries are."""
    offered = (line.split(" ", 1) for line in (build.folder / "offered-sources.txt").read_text().splitlines())
    return [_write_tar(into / f"{top}.tar.gz", _copy_folder(Path(folder), top)) for top, folder in offered]
