#!/usr/bin/env python3
"""The tokens that a model reads to learn a PostgreSQL schema from each server. Start it through scripts/bench.

usage: schema_tokens.py OURS PEER [SCHEMA.sql]

Without a file, the schema is the seven tables of the tests' rental shop. GPT-2's tokenizer counts, since it is public.
"""

import sys
import tempfile
from pathlib import Path

from support import Launcher, PostgresServer, rentals
from support.programs import pip_bin
from support.toolchains import output_of

COUNT = """import sys, tokenizers
print(len(tokenizers.Tokenizer.from_pretrained("openai-community/gpt2").encode(sys.stdin.read()).ids))"""


def report(side: str, binary: str, env: dict[str, str], tools: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder, Launcher(Path(binary).resolve(), Path(folder), env) as launcher:
        client = launcher.serve(None, "--prebuilt=postgres").client()
        for tool in tools:
            result = client.call(tool)
            assert not result.get("isError"), result
            text = "\n".join(item["text"] for item in result["content"])
            tokens = int(output_of(pip_bin("tokenizers==0.22.1") / "python", "-c", COUNT, input=text))
            print(f"{side:6}{tool:17}{len(text.encode()):9,} bytes{tokens:9,} tokens")


def main(ours: str, peer: str, schema_file: str = "") -> None:
    with PostgresServer() as server:
        database = server.new_database()
        database.sql(Path(schema_file).read_text(encoding="utf-8") if schema_file else rentals.TABLES)
        report("peer", peer, database.env, ["list_tables"])
        report("ours", ours, database.env, ["list_tables", "describe_schema"])


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
