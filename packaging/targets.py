"""The systems that there are self-contained binaries for, and building one. cmake/zig.cmake has their compilers."""

import importlib.util
import platform
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from product import ROOT


@dataclass(frozen=True)
class Target:
    name: str
    wheel_platforms: tuple[str, ...]
    npm_os: str
    npm_cpu: str

    @property
    def program(self) -> str:
        return "toolbox.exe" if self.npm_os == "win32" else "toolbox"


TARGETS = {
    target.name: target
    for target in [
        Target("linux-x64", ("manylinux_2_17_x86_64", "musllinux_1_1_x86_64"), "linux", "x64"),
        Target("linux-arm64", ("manylinux_2_17_aarch64", "musllinux_1_1_aarch64"), "linux", "arm64"),
        Target("macos-arm64", ("macosx_13_0_arm64",), "darwin", "arm64"),
        Target("macos-x64", ("macosx_13_0_x86_64",), "darwin", "x64"),
        Target("windows-x64", ("win_amd64",), "win32", "x64"),
    ]
}


def this_machine() -> Target | None:
    cpu = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64", "arm64": "arm64"}.get(platform.machine().lower())
    return next((target for target in TARGETS.values() if (target.npm_os, target.npm_cpu) == (sys.platform, cpu)), None)


@dataclass(frozen=True)
class Build:
    target: Target
    folder: Path

    @property
    def program(self) -> Path:
        return self.folder / self.target.program

    @property
    def licenses(self) -> list[Path]:
        return [ROOT / "LICENSE", self.folder / "THIRD-PARTY-NOTICES"]


def _zig() -> Path:
    package = importlib.util.find_spec("ziglang")
    if not package or not package.origin:
        sys.exit("the Python package ziglang is not installed")
    return Path(package.origin).parent / "zig"


def build(target: Target, folder: Path) -> Build:
    options = [f"-DTOOLBOX_TARGET={target.name}", f"-DZIG={_zig()}", "-DTOOLBOX_LINK=bundled"]
    configure = ["-S", str(ROOT), "-B", str(folder), "-G", "Ninja", "--log-level=NOTICE", *options]
    if not (folder / "CMakeCache.txt").exists():
        configure += ["--toolchain", str(ROOT / "cmake/zig.cmake"), "-DCMAKE_C_COMPILER_LAUNCHER="]
    for step in configure, ["--build", str(folder), "--target", "toolbox", "--", "--quiet"]:
        if subprocess.run(["cmake", *step], stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
            sys.exit(f"unable to build toolbox for {target.name}")
    return Build(target, folder)
