"""A real Firebird, from Debian's packages, in a folder of its own."""

import itertools
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.databases import PASSWORD, USER
from support.programs import debian_bin
from support.system import HOST, WAIT_TIMEOUT, Daemon, free_port, is_listening

PACKAGES = ["firebird3.0-server", "firebird3.0-server-core", "firebird3.0-utils", "firebird3.0-common", "libib-util"]


class FirebirdServer(Daemon):
    type = "firebird"

    def __init__(self, home: Path) -> None:
        self.home, self.port = home, free_port()
        self._numbers = itertools.count(1)
        self.root = debian_bin(*PACKAGES).parent
        [libraries] = self.root.glob("usr/lib/*/firebird/3.0")
        for folder in "plugins", "intl", "lib":
            (home / folder).mkdir()
            for path in (libraries / folder).glob("*.so"):
                shutil.copy(path, home / folder)  # it takes no link to a plugin
        (home / "intl/fbintl.conf").write_text((self.root / "etc/firebird/3.0/fbintl.conf").read_text())
        (home / "firebird.msg").symlink_to(next(Path("/usr/lib").glob("*/firebird/*/firebird.msg")))
        settings = {"RemoteServicePort": self.port, "RemoteBindAddress": HOST, "SecurityDatabase": home / "users.fdb"}
        (home / "firebird.conf").write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))
        # As in its own build, it then looks for everything under FIREBIRD, and not where Debian puts it.
        self.env = {"FIREBIRD_BOOT_BUILD": "1", "FIREBIRD": str(home), "FIREBIRD_LOCK": str(home), "PATH": os.defpath}
        self.env |= {"LD_LIBRARY_PATH": str(libraries.parents[1]), "LC_ALL": "C.UTF-8"}
        users = f"CREATE USER {USER} PASSWORD '{PASSWORD}'; GRANT CREATE DATABASE TO USER {USER}; COMMIT;"
        self.isql(f"CREATE DATABASE '{home}/users.fdb'; {users}", "-user", "sysdba")
        command = [self.root / "usr/sbin/firebird"]
        super().__init__(command, home / "log", lambda: is_listening(self.port), cwd=home, env=self.env)

    def isql(self, script: str, *words: str) -> str:
        command = [self.root / "usr/bin/isql-fb", "-quiet", "-bail", "-charset", "UTF8", *words]
        done = subprocess.run(command, input=script, capture_output=True, text=True, timeout=WAIT_TIMEOUT, env=self.env)
        assert done.returncode == 0, done.stderr
        return "\n".join("\t".join(line.split()) for line in done.stdout.splitlines() if line.strip())

    def new_database(self) -> "FirebirdDatabase":
        path = self.home / f"test{next(self._numbers)}.fdb"
        create = f"CREATE DATABASE '{HOST}/{self.port}:{path}' DEFAULT CHARACTER SET UTF8;"
        self.isql(create, "-user", USER, "-password", PASSWORD)
        return FirebirdDatabase(self, str(path))


@dataclass(frozen=True)
class FirebirdDatabase:
    server: FirebirdServer
    path: str

    def source(self, name: str = "db", **fields: Any) -> dict[str, Any]:
        login = {"host": HOST, "port": self.server.port, "database": self.path, "user": USER, "password": PASSWORD}
        return {"kind": "source", "name": name, "type": "firebird", **login, **fields}

    def sql(self, script: str) -> str:
        """Runs statements. Rows come back as lines, with tabs between the cells."""
        login = ["-user", USER, "-password", PASSWORD, f"{HOST}/{self.server.port}:{self.path}"]
        return self.server.isql(f"SET HEADING OFF; {script.rstrip().rstrip(';')}; COMMIT;", *login)
