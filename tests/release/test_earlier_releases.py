"""The examples and the manual's code of the latest release, taken from git history, run against today's package."""

import io
import os
import subprocess
import sys
import tarfile

import pytest

from tests.conftest import ROOT
from tests.release.test_manual import AS_COMMAND, blocks

pytestmark = pytest.mark.release

VERSION, COMMIT = "1.1.0", "4320118"
PUBLISHED = ("README.md", "docs", "examples")
# Each program that a change breaks on purpose, by its path, with the reason. CHANGELOG.md must have its upgrade step.
BROKEN_ON_PURPOSE: dict[str, str] = {}


def git(*arguments):
    return subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, check=True).stdout


def programs():
    try:
        # A file that has not changed since is run by test_manual.py.
        changed = git("diff", "--name-only", "--no-renames", "--diff-filter=DM", COMMIT, "--", *PUBLISHED)
    except (OSError, subprocess.CalledProcessError):
        reason = f"this clone's history lacks release {VERSION}"
        yield pytest.param("", id=VERSION, marks=pytest.mark.skipif("CI" not in os.environ, reason=reason))
        return
    for name in changed.decode().split():
        if name.endswith(".md") or (name.endswith(".py") and "/make_" not in name):
            reason = BROKEN_ON_PURPOSE.get(name, "")
            broken = pytest.mark.xfail(name in BROKEN_ON_PURPOSE, reason=reason, strict=True)
            yield pytest.param(name, id=f"{VERSION}:{name}", marks=broken)


@pytest.mark.parametrize("name", list(programs()))
def test_a_program_of_the_latest_release_runs(name, tmp_path):
    with tarfile.open(fileobj=io.BytesIO(git("archive", COMMIT, *PUBLISHED))) as archive:
        archive.extractall(tmp_path, filter="data")
    if name.endswith(".py"):
        command = [sys.executable, name]
    elif name == "docs/shell.md":
        command = ["bash", "-c", "\n".join([AS_COMMAND, *blocks(tmp_path / name, "sh")])]
    else:
        command = [sys.executable, "-c", "\n".join(blocks(tmp_path / name, "python"))]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "MPLBACKEND": "Agg"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
