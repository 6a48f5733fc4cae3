"""What `pip install .` calls (PEP 517). It makes the wheel that `scripts/package portable` makes for this machine."""

import shutil
import sys
import tempfile
from pathlib import Path

import formats
import targets

# The bundled libraries' own builds run these. pip brings the rest: see pyproject.toml.
PROGRAMS = ["cc", "make", "patch", "perl", "tclsh"]


def _require_programs() -> None:
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        sys.exit(
            f"Building toolbox needs {', '.join(missing)}. Install a prebuilt wheel, or else run one of:\n"
            "  apt-get install gcc libc6-dev make patch perl tcl\n"
            "  dnf install gcc make patch perl tcl\n"
            "  apk add gcc make musl-dev patch perl tcl\n"
            "  xcode-select --install"
        )


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    target = targets.this_machine()
    if not target or sys.platform == "win32":
        sys.exit("pip builds toolbox on Linux and macOS, for x86-64 and arm64. docs/install.md has the other ways.")
    _require_programs()
    with tempfile.TemporaryDirectory() as folder:
        return formats.write_wheel(targets.build(target, Path(folder)), Path(wheel_directory)).name


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: object = None) -> str:
    """Lets pip learn the name and the version without a build."""
    info = Path(metadata_directory) / f"{formats.PYTHON_NAME}.dist-info"
    info.mkdir()
    (info / "METADATA").write_bytes(formats.python_metadata())
    return info.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    return formats.write_source(Path(sdist_directory)).name
