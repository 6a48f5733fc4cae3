"""Oracle's MySQL, from conda-forge, for running the MySQL tests on it in place of MariaDB."""

import signal
from pathlib import Path

from support.databases import PASSWORD, USER, MariaDbServer
from support.programs import conda_bin
from support.system import HOST


def mysqld() -> str:
    return str(conda_bin("mysql-server") / "mysqld")


class MySqlServer(MariaDbServer):
    def __init__(self, *settings: str, program: Path | None = None) -> None:
        self.program = str(program or mysqld())
        super().__init__(*settings)

    def _install(self) -> tuple[list[str], signal.Signals]:
        server = [self.program, "--no-defaults", f"--datadir={self.home}/data"]
        server += [f"--tmpdir={self.home}", "--innodb-redo-log-capacity=8M", "--innodb-flush-log-at-trx-commit=0"]
        self._run([*server, "--initialize-insecure"])
        account = f"{USER}@'{HOST}'"
        (self.home / "init.sql").write_text(
            f"CREATE USER IF NOT EXISTS {account} IDENTIFIED BY '{PASSWORD}';\n"
            f"GRANT ALL ON *.* TO {account} WITH GRANT OPTION;\n"
        )
        listen = [f"--bind-address={HOST}", f"--port={self.port}", f"--socket={self.home}/socket", "--mysqlx=OFF"]
        settings = [f"--init-file={self.home}/init.sql", "--skip-name-resolve", "--skip-log-bin"]
        return [*server, *listen, *settings], signal.SIGTERM
