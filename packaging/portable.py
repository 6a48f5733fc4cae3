"""Build the targets named, or all, and leave their packages in build/dist. `scripts/package portable` runs this."""

import hashlib
import sys
import tempfile
from pathlib import Path

import formats
from product import ROOT
from targets import TARGETS, build

DIST = ROOT / "build/dist"


def deliver(package: Path) -> None:
    """Moves it, so that no half-written package is ever in DIST."""
    print(package.replace(DIST / package.name), flush=True)


def write_checksums() -> None:
    packages = sorted(path for path in DIST.iterdir() if path.name != "SHA256SUMS")
    lines = [f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in packages]
    (DIST / "SHA256SUMS").write_text("".join(lines))


def main(names: list[str]) -> None:
    if unknown := [name for name in names if name not in TARGETS]:
        sys.exit(f'unknown target "{unknown[0]}": it must be one of {", ".join(TARGETS)}')
    DIST.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=DIST.parent) as folder:
        work = Path(folder)
        for name in names or TARGETS:
            print(f"== Building ({name})", file=sys.stderr, flush=True)
            built = build(TARGETS[name], ROOT / "build/portable" / name)
            for write in formats.write_archive, formats.write_wheel, formats.write_npm_package:
                deliver(write(built, work))
        deliver(formats.write_source(work))
        for source in formats.write_library_sources(built, work):
            deliver(source)
    write_checksums()


if __name__ == "__main__":
    main(sys.argv[1:])
