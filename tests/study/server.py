"""A PostgreSQL server of the tests' own, in a temporary folder and on a free port of 127.0.0.1."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

PASSWORD = "s3cr@t/w:rd"


def programs():
    """The folder of the server's programs, or None. Debian keeps it off the PATH."""
    found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
    return found and Path(found).resolve().parent


class Server:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="cpmsolve-postgresql-"))
        self.user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"postgresql://ops:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}/postgres"
        (self.folder / "password").write_text(PASSWORD)
        self._run(
            "initdb",
            "--username=ops",
            "--pwfile=password",
            "--auth=md5",
            "--no-sync",
            "--encoding=UTF8",
            "--locale=C",
        )

    def start(self):
        """Its default does not wait for the disk, so that a study has to ask for that itself."""
        options = f"-h 127.0.0.1 -p {self.port} -k '' -c synchronous_commit=off -c wal_writer_delay=10s"
        self._run("pg_ctl", "start", "--wait", "--log=log", "-o", options)

    def crash(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def remove(self):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments):
        command = [programs() / program, "-D", "data", *arguments]
        done = subprocess.run(
            command, cwd=self.folder, user=self.user, capture_output=True, text=True, timeout=90
        )
        assert done.returncode == 0, done.stdout + done.stderr
