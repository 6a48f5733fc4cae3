"""What every package says about itself. The version is the packages' own; `toolbox --version` gives upstream's."""

from pathlib import Path

NAME = "dbtoolbox-c"
VERSION = "0.2.0"
SUMMARY = "An MCP server for databases, with secure parameters and guarded SQL"
LICENSE = "Apache-2.0"

ROOT = Path(__file__).resolve().parents[1]
