"""Build the targets named, or all, and leave their packages in build/dist. `scripts/package portable` runs this."""

import hashlib
import sys

import formats
from product import ROOT
from targets import TARGETS, build

DIST = ROOT / "build/dist"


def write_checksums() -> None:
    packages = sorted(path for path in DIST.iterdir() if path.name != "SHA256SUMS")
    lines = [f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in packages]
    (DIST / "SHA256SUMS").write_text("".join(lines))


def main(names: list[str]) -> None:
    if unknown := [name for name in names if name not in TARGETS]:
        sys.exit(f'unknown target "{unknown[0]}": it must be one of {", ".join(TARGETS)}')
    DIST.mkdir(parents=True, exist_ok=True)
    for name in names or TARGETS:
        print(f"== Building ({name})", file=sys.stderr, flush=True)
        built = build(TARGETS[name], ROOT / "build/portable" / name)
        for write in formats.write_archive, formats.write_wheel, formats.write_npm_package:
            print(write(built, DIST), flush=True)
    print(formats.write_source(DIST))
    print(formats.write_connector_source(built, DIST))
    write_checksums()


if __name__ == "__main__":
    main(sys.argv[1:])
