"""The examples and the manual's code of every release, taken from git history, run against today's package."""

import io
import os
import subprocess
import sys
import tarfile

import pytest

from tests.conftest import ROOT
from tests.release.test_manual import blocks

pytestmark = pytest.mark.release

RELEASES = {"1.0.0": "1a29cde"}


def git(*arguments):
    return subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, check=True).stdout


def programs():
    for version, commit in RELEASES.items():
        try:
            names = (
                git("ls-tree", "-r", "--name-only", commit, "README.md", "docs", "examples").decode().split()
            )
        except (OSError, subprocess.CalledProcessError):
            reason = f"this clone's history lacks release {version}"
            yield pytest.param(
                commit, "", id=version, marks=pytest.mark.skipif("CI" not in os.environ, reason=reason)
            )
        else:
            for name in names:
                if name.endswith(".md") or (name.endswith(".py") and "/make_" not in name):
                    yield pytest.param(commit, name, id=f"{version}:{name}")


@pytest.mark.parametrize(("commit", "name"), list(programs()))
def test_a_program_of_an_earlier_release_runs(commit, name, tmp_path):
    with tarfile.open(fileobj=io.BytesIO(git("archive", commit, "README.md", "docs", "examples"))) as archive:
        archive.extractall(tmp_path, filter="data")
    program = [name] if name.endswith(".py") else ["-c", "\n".join(blocks(tmp_path / name, "python"))]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "MPLBACKEND": "Agg"}
    done = subprocess.run(
        [sys.executable, *program], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
