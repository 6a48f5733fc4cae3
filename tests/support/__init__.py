"""What the tests share. The fixtures are in conftest.py.

The runners of tests/compat also run on macOS with a bare Python. So the modules that they use, which include all that
are imported here, load nothing but the standard library.
"""

from support.client import EXTENSION, MODERN, VERSIONS, Client, HttpClient, Response, RpcError, StdioClient, rows_of
from support.databases import Database, MariaDbServer, PostgresServer, SqliteDatabase
from support.process import Config, Launcher, Server, tool
from support.programs import conda_bin, find_program, unavailable
from support.system import HOST, ROOT, WAIT_TIMEOUT, Daemon, free_port, is_listening, wait_until

__all__ = [
    "EXTENSION",
    "HOST",
    "MODERN",
    "WAIT_TIMEOUT",
    "ROOT",
    "VERSIONS",
    "Client",
    "Config",
    "Daemon",
    "Database",
    "HttpClient",
    "Launcher",
    "MariaDbServer",
    "PostgresServer",
    "Response",
    "RpcError",
    "Server",
    "SqliteDatabase",
    "StdioClient",
    "conda_bin",
    "find_program",
    "free_port",
    "is_listening",
    "rows_of",
    "tool",
    "unavailable",
    "wait_until",
]
