"""A current ClickHouse: the engine of chdb, behind servers/chdb_http.py."""

import itertools
from pathlib import Path

from support.databases import PASSWORD, USER
from support.programs import pip_bin
from support.stores import ClickHouseServer
from support.system import ROOT, Daemon, free_port, is_listening


class CurrentClickHouse(ClickHouseServer):
    start_seconds = 120

    def __init__(self, home: Path) -> None:
        self.port = free_port()
        self._numbers = itertools.count(1)
        command = [pip_bin("chdb==4.4.0") / "python", ROOT / "tests/support/servers/chdb_http.py"]
        Daemon.__init__(
            self, [*command, self.port, home / "data", USER, PASSWORD], home / "log", lambda: is_listening(self.port)
        )
