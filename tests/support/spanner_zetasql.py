"""An engine for support.spanner that runs GoogleSQL queries with ZetaSQL's reference implementation."""

import re
from typing import Any

from zetasql import types
from zetasql.core.exceptions import ServerError
from zetasql.wasi._pb2.zetasql.local_service import local_service_pb2
from zetasql.wasi._pb2.zetasql.public import options_pb2

from support.googlesql import start_zetasql
from support.spanner import Refused, Rows
from support.zetasql_warehouse import Table, set_type, set_value

# The views of keys and indexes, of which these tables have none.
EMPTY_VIEWS = {
    "table_constraints": "constraint_schema constraint_name table_schema table_name constraint_type",
    "check_constraints": "constraint_schema constraint_name check_clause",
    "referential_constraints": "constraint_schema constraint_name unique_constraint_schema unique_constraint_name",
    "key_column_usage": "constraint_schema constraint_name table_schema table_name column_name ordinal_position"
    " position_in_unique_constraint",
    "indexes": "table_schema table_name index_name index_type parent_table_name is_unique is_null_filtered",
    "index_columns": "table_schema table_name index_name index_type column_name ordinal_position column_ordering",
}


def _spanner_type(type: Any) -> str:
    return f"ARRAY<{_spanner_type(type[0])}>" if isinstance(type, list) else type.replace("STRING", "STRING(MAX)")


def _catalogue(tables: dict[str, Table]) -> dict[str, Table]:
    listed = [{"table_schema": "", "table_name": name, "table_type": "BASE TABLE"} for name in tables]
    columns = [
        row
        | {"column_name": name, "spanner_type": _spanner_type(type), "ordinal_position": position}
        | {"is_nullable": "YES", "column_default": None}
        for row in listed
        for position, (name, type) in enumerate(tables[row["table_name"]].columns.items(), 1)
    ]
    return {
        **{
            f"information_schema.{name}": Table(dict.fromkeys(its.split(), "STRING"), [])
            for name, its in EMPTY_VIEWS.items()
        },
        "information_schema.tables": Table(dict.fromkeys(listed[0], "STRING"), listed),
        "information_schema.columns": Table(
            dict.fromkeys(columns[0], "STRING") | {"ordinal_position": "INT64"}, columns
        ),
        "information_schema.schemata": Table({"schema_name": "STRING"}, [{"schema_name": ""}]),
        "information_schema.routines": Table({"routine_schema": "STRING", "routine_name": "STRING"}, []),
    }


def _cell(value: Any) -> Any:
    kind = value.WhichOneof("value")
    return value.bool_value if kind == "bool_value" else kind and str(getattr(value, kind))


class GoogleSqlEngine:
    def __init__(self, tables: dict[str, Table]) -> None:
        self.client = start_zetasql().wasm_client
        self.options = types.AnalyzerOptions(language_options=types.LanguageOptions.maximum_features()).to_proto()
        self.options.error_message_mode = options_pb2.ERROR_MESSAGE_ONE_LINE
        request = local_service_pb2.RegisterCatalogRequest()
        request.simple_catalog.builtin_function_options.language_options.CopyFrom(self.options.language_options)
        for name, content in (tables | _catalogue(tables)).items():
            table = request.simple_catalog.table.add(name=name)
            request.table_content[name].table_data.SetInParent()
            for column, type in content.columns.items():
                set_type(table.column.add(name=column).type, type)
            for row in content.rows:
                cells = request.table_content[name].table_data.row.add().cell
                for column, type in content.columns.items():
                    set_value(cells.add(), type, row[column])
        self.catalog = self._ask("RegisterCatalog", request, local_service_pb2.RegisterResponse).registered_id

    def _ask(self, method: str, request: Any, reply: Any) -> Any:
        try:
            return self.client.call_grpc_func(f"ZetaSqlLocalService_{method}", request, reply)
        except ServerError as error:
            raise Refused(error.message, "INVALID_ARGUMENT" if "[at " in error.message else "OUT_OF_RANGE") from None

    def __call__(self, asked: dict[str, Any]) -> Rows:
        sql = re.sub(r"\binformation_schema\.\w+", r"`\g<0>`", asked["sql"])  # only a table at the top can have rows
        request = local_service_pb2.EvaluateQueryRequest(
            sql=sql, options=self.options, registered_catalog_id=self.catalog
        )
        for name, value in asked.get("params", {}).items():
            type = ["STRING"] if isinstance(value, list) else "STRING"
            set_type(request.options.query_parameters.add(name=name).type, type)
            set_value(request.params.add(name=name).value, type, value)
        reply = self._ask("EvaluateQuery", request, local_service_pb2.EvaluateQueryResponse)
        rows = [list(map(_cell, row.cell)) for row in reply.content.table_data.row]
        return Rows([column.name for column in reply.prepared.columns], rows)
