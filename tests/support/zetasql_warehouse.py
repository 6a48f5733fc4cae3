"""A stand-in for BigQuery whose engine is ZetaSQL: its resolver makes the dry runs, and its reference implementation
runs the jobs. All tables are in the dataset `sales`."""

import datetime
import re
from dataclasses import dataclass
from typing import Any

from zetasql import types
from zetasql.core.exceptions import ServerError
from zetasql.wasi._pb2.zetasql.local_service import local_service_pb2
from zetasql.wasi._pb2.zetasql.public import options_pb2, type_pb2

from support.bigquery import JOBS, PROJECT, Google, failure, table
from support.googlesql import descendants, start_zetasql
from support.standin import Request

# Where a table's name is followed by no alias.
UNALIASED = r"\s*(?:$|[,;)|]|(?:WHERE|JOIN|LEFT|RIGHT|CROSS|ON|USING|GROUP|ORDER|UNION|LIMIT|PIVOT|UNPIVOT|QUALIFY)\b)"


@dataclass
class Table:
    columns: dict[str, Any]  # as support.bigquery.fields takes them. Those that start with "_" are pseudo-columns
    rows: list[dict[str, Any]]


class Rejected(Exception):
    """In BigQuery's form of ZetaSQL's words."""


def set_type(out: Any, type: Any) -> None:
    if isinstance(type, list):
        out.type_kind = type_pb2.TYPE_ARRAY
        set_type(out.array_type.element_type, type[0])
    elif isinstance(type, dict):
        out.type_kind = type_pb2.TYPE_STRUCT
        for name, member in type.items():
            set_type(out.struct_type.field.add(field_name=name).field_type, member)
    else:
        out.type_kind = getattr(type_pb2, f"TYPE_{type}")


def set_value(out: Any, type: Any, value: Any) -> None:
    if value is None:
        return
    if isinstance(type, list):
        out.array_value.SetInParent()
        for item in value:
            set_value(out.array_value.element.add(), type[0], item)
    elif isinstance(type, dict):
        for name, member in type.items():
            set_value(out.struct_value.field.add(), member, value[name])
    elif type == "DATE":
        out.date_value = (datetime.date.fromisoformat(value) - datetime.date(1970, 1, 1)).days
    elif type == "TIMESTAMP":
        out.timestamp_value.FromJsonString(f"{value}T00:00:00Z")
    else:
        setattr(out, f"{type.lower()}_value", value)


class Engine:
    """Each table is there under every spelling of its name, and a scan tells which one was used."""

    def __init__(self, tables: dict[str, Table]) -> None:
        self.client = start_zetasql().wasm_client
        self.names = "|".join(map(re.escape, tables))
        language = types.LanguageOptions.maximum_features()
        language.reserved_keywords = ["QUALIFY"]
        self.options = types.AnalyzerOptions(language_options=language).to_proto()
        self.options.error_message_mode = options_pb2.ERROR_MESSAGE_ONE_LINE
        set_type(self.options.query_parameters.add(name="tenant_id").type, "STRING")
        request = local_service_pb2.RegisterCatalogRequest()
        root = request.simple_catalog
        root.builtin_function_options.language_options.CopyFrom(self.options.language_options)
        dataset = root.catalog.add(name="sales")
        for name, content in tables.items():
            self._describe(dataset.table.add(name=f"sales/{name}", name_in_catalog=name), content)
            for path in (f"sales.{name}", f"{PROJECT}.sales.{name}"):
                self._describe(root.table.add(name=path), content)
                request.table_content[path].table_data.SetInParent()
                for row in content.rows:
                    cells = request.table_content[path].table_data.row.add().cell
                    for column, type in content.columns.items():
                        set_value(cells.add(), type, row[column])
        self.catalog = self._ask("RegisterCatalog", request, "RegisterResponse").registered_id

    @staticmethod
    def _describe(out: Any, content: Table) -> None:
        for name, type in content.columns.items():
            set_type(out.column.add(name=name, is_pseudo_column=name.startswith("_")).type, type)

    def _ask(self, method: str, request: Any, reply: str) -> Any:
        try:
            return self.client.call_grpc_func(
                f"ZetaSqlLocalService_{method}", request, getattr(local_service_pb2, reply)
            )
        except ServerError as error:
            raise Rejected(re.sub(r"\[at (\d+:\d+)]", r"at [\1]", error.message)) from None

    def scans(self, sql: str) -> set[str]:
        request = local_service_pb2.AnalyzeRequest(
            sql_statement=sql, options=self.options, registered_catalog_id=self.catalog
        )
        nodes = descendants(self._ask("Analyze", request, "AnalyzeResponse"))
        return {node.name for node in nodes if node.DESCRIPTOR.name == "TableRefProto"}

    def run(self, sql: str, tenant: str = "") -> tuple[list[str], list[str]]:
        """The columns, and the sorted rows. Only the tables at the top of a catalogue can have rows."""
        sql = re.sub(rf"(?<![`.\w])sales\.({self.names})(?={UNALIASED})", r"`sales.\1` AS \1", sql)
        sql = re.sub(rf"(?<![`.\w])sales\.({self.names})\b", r"`sales.\1`", sql)
        request = local_service_pb2.EvaluateQueryRequest(
            sql=sql, options=self.options, registered_catalog_id=self.catalog
        )
        request.params.add(name="tenant_id").value.string_value = tenant
        reply = self._ask("EvaluateQuery", request, "EvaluateQueryResponse")
        columns = [f"{column.name} {column.type}" for column in reply.prepared.columns]
        return columns, sorted(str(row) for row in reply.content.table_data.row)


def serve_dry_runs(google: Google, engine: Engine) -> None:
    """A job's text is left in google.jobs, for the test to run."""
    insert = google.routes[JOBS]

    def plan_and_insert(request: Request) -> Any:
        configuration = request.json["configuration"]
        try:
            scans = engine.scans(configuration["query"]["query"]) if configuration.get("dryRun") else set()
        except Rejected as error:
            return failure(400, "invalidQuery", str(error))
        names = [re.split("[./]", name)[-1] for name in scans]
        google.statistics = {"statementType": "SELECT", "referencedTables": [table(f"sales.{n}") for n in names]}
        return insert(request)

    google.routes[JOBS] = plan_and_insert
