"""Reads a REST request as the gRPC call that it stands for, by the HTTP rules in Google's own protocol files.
Upstream's calls and our requests thus become the same messages, and a gRPC emulator can serve us."""

import functools
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote

from google.api import annotations_pb2, client_pb2
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message

from support.programs import install_once, pip_bin
from support.standin import Request
from support.system import ROOT
from support.toolchains import node

APIS = (
    "google/bigtable/admin/v2",
    "google/bigtable/v2",
    "google/cloud/datacatalog/lineage/v1",
    "google/cloud/dataplex/v1",
    "google/cloud/dataproc/v1",
    "google/cloud/geminidataanalytics/v1beta",
    "google/cloud/resourcemanager/v3",
    "google/firestore/v1",
    "google/logging/v2",
    "google/rpc",
    "google/spanner/v1",
)
SYSTEM_PARAMETERS = {"$alt", "alt", "prettyPrint"}


def npm_modules() -> Path:
    """The packages of tests/hosted, with the protocol files compiled into `protocols`."""
    lock = ROOT / "tests/hosted/package-lock.json"

    def install(prefix: Path) -> None:
        prefix.mkdir()
        for name in ("package.json", lock.name):
            shutil.copy(lock.with_name(name), prefix)
        env = os.environ | {"PATH": f"{node().parent}{os.pathsep}{os.environ['PATH']}"}
        subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=prefix, env=env, check=True)
        _compile(prefix, APIS, prefix / "protocols")

    return install_once("npm", ("hosted",), install, lock.read_text() + " ".join(APIS)).parent


def _compile(modules: Path, folders: tuple[str, ...], output: Path) -> None:
    files = modules / "node_modules/google-proto-files"
    names = [path.relative_to(files) for folder in folders for path in (files / folder).glob("*.proto")]
    protoc = [pip_bin("grpcio-tools==1.86.1") / "python", "-m", "grpc_tools.protoc", "-I.", "--include_imports"]
    subprocess.run([*protoc, f"--descriptor_set_out={output}", *names], cwd=files, check=True)


def _audit_log_protocols() -> Path:
    """A log entry's payload belongs to no API."""

    def install(prefix: Path) -> None:
        prefix.mkdir()
        _compile(npm_modules(), ("google/cloud/audit",), prefix / "protocols")

    return install_once("protocols", ("audit",), install).parent / "protocols"


@dataclass(frozen=True)
class Rule:
    verb: str
    pattern: str  # its groups are `fields`
    fields: list[str]
    body: str


@dataclass(frozen=True)
class Method:
    path: str  # /google.firestore.v1.Firestore/Commit
    host: str
    request_type: str
    reply_type: str
    streams: bool
    rules: list[Rule]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def new_request(self) -> Message:
        return _new(self.request_type)

    def new_reply(self) -> Message:
        return _new(self.reply_type)


def _rule_of(http: Any) -> Rule:
    verb = http.WhichOneof("pattern")
    pieces = re.split(r"\{([\w.]+)(?:=([^}]*))?\}", getattr(http, verb))
    pattern = re.escape(pieces[0])
    for shape, after in zip(pieces[2::3], pieces[3::3], strict=True):
        inner = re.escape(shape or "*").replace(r"/\*\*", "(?:/[^:]+)?").replace(r"\*\*", "[^:]+")
        pattern += "({}){}".format(inner.replace(r"\*", "[^/:]+"), re.escape(after))
    return Rule(verb.upper(), pattern, pieces[1::3], http.body)


# Each service says where its operations are in a file of its own, and not among the protocol's.
OPERATION_RULES = {
    "GetOperation": [Rule("GET", r"/v\w+/((?:[^:]+/)?operations/[^:]+)", ["name"], "")],
    "CancelOperation": [Rule("POST", r"/v\w+/((?:[^:]+/)?operations/[^:]+):cancel", ["name"], "*")],
}


@functools.cache
def _protocols() -> tuple[descriptor_pool.DescriptorPool, dict[str, Method]]:
    compiled = (npm_modules() / "protocols").read_bytes() + _audit_log_protocols().read_bytes()
    files = descriptor_pb2.FileDescriptorSet.FromString(compiled)
    pool, methods = descriptor_pool.DescriptorPool(), {}
    for file in files.file:
        pool.Add(file)
        for service in file.service:
            for method in service.method:
                http = method.options.Extensions[annotations_pb2.http]
                rules = [_rule_of(rule) for rule in [http, *http.additional_bindings] if rule.WhichOneof("pattern")]
                host = service.options.Extensions[client_pb2.default_host]
                if file.package == "google.longrunning":
                    host, rules = "", OPERATION_RULES.get(method.name, [])
                path = f"/{file.package}.{service.name}/{method.name}"
                types = method.input_type[1:], method.output_type[1:]
                methods[path] = Method(path, host, *types, method.server_streaming, rules)
    return pool, methods


def _new(name: str) -> Message:
    return message_factory.GetMessageClass(_protocols()[0].FindMessageTypeByName(name))()


def grpc_method(path: str) -> Method | None:
    return _protocols()[1].get(path)


def from_json(value: Any, message: Message) -> Message:
    """Strict: an unknown field, or a value of another type, is an error."""
    return json_format.ParseDict(value, message, descriptor_pool=_protocols()[0])


def to_json(message: Message, enums_as_numbers: bool = False) -> Any:
    return json_format.MessageToDict(message, descriptor_pool=_protocols()[0], use_integers_for_enums=enums_as_numbers)


def _place(fields: dict[str, Any], kind: Descriptor, dotted: str, text: str) -> None:
    name, _, rest = dotted.partition(".")
    field = kind.fields_by_name.get(name) or kind.fields_by_camelcase_name[name]
    key = field.name if field.name in fields else field.json_name
    if rest:
        return _place(fields.setdefault(key, {}), field.message_type, rest, text)
    value = {"true": True, "false": False}[text] if field.type == FieldDescriptor.TYPE_BOOL else text
    fields[key] = [*fields.get(key, []), value] if field.is_repeated else value


def transcode(host: str, request: Request) -> tuple[Method, Message] | None:
    """None for a request of an API that is not among APIS."""
    methods = _protocols()[1].values()
    if not any(method.host and host.endswith(method.host) for method in methods):
        return None
    for method in sorted(methods, key=lambda method: not method.host):
        for rule in method.rules if host.endswith(method.host) else []:
            found = re.fullmatch(rule.pattern, request.path) if rule.verb == request.method else None
            if not found:
                continue
            message, body = method.new_request(), request.json if request.body else {}
            assert rule.body or not body, f"{method.name} takes no body"
            kind = message.DESCRIPTOR
            fields = body if rule.body in ("*", "") else {kind.fields_by_name[rule.body].json_name: body}
            query = parse_qsl(request.target.partition("?")[2], keep_blank_values=True)
            for dotted, text in [*query, *zip(rule.fields, map(unquote, found.groups()), strict=True)]:
                if dotted not in SYSTEM_PARAMETERS:
                    _place(fields, kind, dotted, text)
            return method, from_json(fields, message)
    return None
