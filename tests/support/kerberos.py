"""MIT's key distribution centre, from conda-forge."""

import subprocess
from pathlib import Path

from support.programs import conda_bin
from support.system import HOST, WAIT_TIMEOUT, Daemon, free_port, is_listening

REALM = "TOOLBOX.TEST"


class Kdc(Daemon):
    """`env` makes a Kerberos client or server use it, and nothing else."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.programs, port = folder, conda_bin("krb5").parent, free_port()
        (folder / "krb5.conf").write_text(f"""
[libdefaults]
default_realm = {REALM}
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
rdns = false
[realms]
{REALM} = {{
  kdc = {HOST}:{port}
  kdc_listen = {HOST}:{port}
  kdc_tcp_listen = {HOST}:{port}
  database_name = {folder}/principals
  key_stash_file = {folder}/stash
}}
""")
        self.env = dict.fromkeys(["KRB5_CONFIG", "KRB5_KDC_PROFILE"], f"{folder}/krb5.conf")
        self._run("sbin/kdb5_util", "create", "-s", "-P", "master-password")
        super().__init__(
            [self.programs / "sbin/krb5kdc", "-n"], folder / "log", lambda: is_listening(port), env=self.env
        )

    def _run(self, program: str, *words: str) -> None:
        subprocess.run([self.programs / program, *words], env=self.env, check=True, timeout=WAIT_TIMEOUT)

    def add(self, principal: str, keytab: Path) -> None:
        self._run("sbin/kadmin.local", "addprinc", "-randkey", principal)
        self._run("sbin/kadmin.local", "ktadd", "-k", str(keytab), principal)

    def log_in(self, principal: str, keytab: Path) -> str:
        """Gives the value of KRB5CCNAME for its ticket."""
        cache = f"FILE:{self.folder}/{principal}.tickets"
        self._run("bin/kinit", "-f", "-k", "-t", str(keytab), "-c", cache, principal)
        return cache
