"""The case files' short forms of columns, cells and parameters, to and from BigQuery's JSON."""

import json
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from bigquery_standin.script import Json

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def schema_field(column: str | Json) -> Json:
    """`"name TYPE [MODE]"`, or a REST field whose own `fields` may use that shorthand."""
    if isinstance(column, str):
        name, kind, *mode = column.split()
        return {"name": name, "type": kind, "mode": mode[0] if mode else "NULLABLE"}
    nested = {"fields": [schema_field(c) for c in column["fields"]]} if "fields" in column else {}
    return {"mode": "NULLABLE"} | column | nested


def timestamp_text(micros: str, options: Json) -> str:
    style = options.get("timestampOutputFormat")
    if style == "INT64" or str(options.get("useInt64Timestamp")).lower() == "true":
        return micros
    if style == "ISO8601_STRING":
        moment = EPOCH + timedelta(microseconds=int(micros))
        return moment.isoformat(timespec="microseconds").replace("+00:00", "Z")
    return f"{Decimal(micros).scaleb(-6).normalize():E}".replace("E+", "E")


def wire_row(fields: list[Json], cells: list[Any], options: Json) -> Json:
    def wire(column: Json, cell: Any, repeated: bool) -> Any:
        if cell is None:
            return None
        if repeated:
            return [{"v": wire(column, item, False)} for item in cell]
        if column["type"] == "RECORD":
            return wire_row(column["fields"], cell, options)
        return timestamp_text(cell, options) if column["type"] == "TIMESTAMP" else cell

    pairs = zip(fields, cells, strict=True)
    return {"f": [{"v": wire(f, cell, f["mode"] == "REPEATED")} for f, cell in pairs]}


def parameter_summary(parameter: Json) -> str:
    """A query parameter as `name TYPE value`; the name is `?` when it is positional."""

    def plain(kind: str, value: Json | None) -> Any:
        text = (value or {}).get("value")
        if text is None:
            return None
        if kind == "FLOAT64":
            return float(text)
        return str(text).lower() if kind == "BOOL" else str(text)

    kind, value = parameter["parameterType"]["type"], parameter.get("parameterValue") or {}
    if kind == "ARRAY":
        item = parameter["parameterType"]["arrayType"]["type"]
        kind, shown = f"ARRAY<{item}>", [plain(item, v) for v in value.get("arrayValues") or []]
    else:
        shown = plain(kind, value)
    return f"{parameter.get('name') or '?'} {kind} {json.dumps(shown, ensure_ascii=False)}"
