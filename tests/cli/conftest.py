import json
import shlex
from typing import NamedTuple

import pytest

from cpmsolve._cli import main


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    def row(self, start):
        """The words after `start` on the first table line that begins with it."""
        line = next(line for line in self.out.splitlines() if line.startswith(f"  {start} "))
        return line.removeprefix(f"  {start} ").split()

    @property
    def json(self):
        return json.loads(self.out)

    def refused(self, cause):
        return self.status != 0 and not self.out and len(self.err.splitlines()) == 1 and cause in self.err


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command line in a folder of its own, which holds `table` as t.csv."""
    monkeypatch.chdir(tmp_path)

    def run(command, table="worker,sales,support\nAna,0.9,0.2\nBo,0.3,0.8\nCy,0.1,0.1\n"):
        (tmp_path / "t.csv").write_text(table, encoding="utf-8")
        try:
            status = main(shlex.split(command))
        except SystemExit as stop:
            status = stop.code
        return Ran(status, *capsys.readouterr())

    return run
