"""However it is installed, the package runs from a folder that has an `oracles.py` of its own."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT

pytestmark = pytest.mark.release


def run(*command, **options):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def built(kind, folder):
    """From a clone that has no symbolic links, as on Windows."""
    run("git", "clone", "--config", "core.symlinks=false", ROOT, folder / "clone")
    run(sys.executable, "-m", "build", f"--{kind}", "--outdir", folder / "dist", folder / "clone")
    return next((folder / "dist").iterdir())


@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
def test_an_installed_package_runs_beside_a_users_own_oracles_module(kind, tmp_path):
    source = f"git+{ROOT.as_uri()}" if kind == "git" else built(kind, tmp_path)
    site, project = tmp_path / "site", tmp_path / "project"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, source)
    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} == {"bin", "cpmsolve"}
    assert (site / "cpmsolve" / "py.typed").exists()

    project.mkdir()
    (project / "oracles.py").write_text("raise RuntimeError('the wrong oracles')")
    shutil.copy(ROOT / "examples" / "skills_6x6.csv", project)
    there = {"cwd": project, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert str(site) in run(sys.executable, "-c", "import cpmsolve.oracles as o; print(o.__file__)", **there)
    arguments = ["simulate", "skills_6x6.csv", "--audit", 3, "--horizon", 200]
    assert "rotation" in run(sys.executable, "-m", "cpmsolve", *arguments, **there)
