"""Another parser's view of statements. Usage: sqlglot_tables.py DIALECT, with a JSON list of texts on stdin.

Each gives null if it does not parse, and otherwise whether it is one query, and the tables that it reads.
"""

import json
import logging
import sys
from typing import Any

import sqlglot  # type: ignore[import-not-found]
from sqlglot import exp
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers  # type: ignore[import-not-found]
from sqlglot.optimizer.scope import traverse_scope  # type: ignore[import-not-found]


def view_of(text: str, dialect: str) -> dict[str, Any] | None:
    try:
        trees = [normalize_identifiers(tree, dialect) for tree in sqlglot.parse(text, dialect) if tree]
        trees = [tree for tree in trees if not isinstance(tree, exp.Semicolon)]
        scopes = [scope for tree in trees for scope in traverse_scope(tree)]
        sources = [source for scope in scopes for _, source in scope.selected_sources.values()]
    except (sqlglot.errors.SqlglotError, AttributeError):
        return None
    if not trees or any(tree.find(exp.Join) and not tree.find(exp.From) for tree in trees):
        return None  # only sqlglot takes a join without FROM
    is_query = len(trees) == 1 and isinstance(trees[0], exp.Query) and not trees[0].find(exp.Into)
    return {"is_query": is_query, "tables": [table.name.lower() for table in sources if isinstance(table, exp.Table)]}


logging.disable()
json.dump([view_of(text, sys.argv[1]) for text in json.load(sys.stdin)], sys.stdout)
