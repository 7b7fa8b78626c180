"""The examples run, and so does the code in the README and the docs."""

import inspect
import os
import pkgutil
import re
import shutil
import subprocess
import sys

import pytest

import cpmsolve.testing
from tests.conftest import ROOT

pytestmark = pytest.mark.release

PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "examples" / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
]
JOBS = [ROOT / "docs" / f"{job}.md" for job in ("matching", "milp", "requests", "paper")]
MODULES = cpmsolve, cpmsolve.oracles, cpmsolve.observers, cpmsolve.testing
EXAMPLES = [path for path in sorted(ROOT.glob("examples/*.py")) if not path.name.startswith("make_")]
# Makes this checkout the command of a bash script.
AS_COMMAND = f'cpmsolve() {{ "{sys.executable}" -m cpmsolve "$@"; }}; export -f cpmsolve; set -e'


@pytest.fixture
def run(tmp_path):
    """Run a command in a scratch folder that holds a copy of the examples. It must not fail or warn."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")

    def output(*command):
        environment = os.environ | {"PYTHONPATH": str(ROOT), "MPLBACKEND": "Agg", "TMPDIR": str(tmp_path)}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert "warning" not in done.stderr.lower(), done.stderr
        return done.stdout

    return output


@pytest.fixture
def shell(run):
    return lambda script: run("bash", "-c", f"{AS_COMMAND}\n{script}")


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


def name(path):
    return str(path.relative_to(ROOT))


@pytest.mark.parametrize("example", EXAMPLES, ids=name)
def test_an_example_runs_and_reports(example, run):
    assert run(sys.executable, name(example)).strip()


def test_the_readmes_first_command_is_one_of_those_examples():
    script = re.search(r"bin/python (\S+)", blocks(ROOT / "README.md", "sh")[0])
    assert ROOT / script[1] in EXAMPLES


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=name)
def test_the_python_on_a_page_runs_and_a_jobs_page_draws_its_picture(page, run, tmp_path):
    run(sys.executable, "-c", "\n".join(blocks(page, "python")))
    if page in JOBS:
        picture = page.with_suffix(".png")
        assert (tmp_path / picture.name).exists()
        if "REDRAW" in os.environ:
            shutil.copy(tmp_path / picture.name, picture)


def test_two_weeks_of_rosters_from_the_shell_improve_the_roster(shell):
    output = shell("bash examples/two_weeks_of_rosters.sh")
    assert "8 steps told, 2 pending" in output
    plan = set(re.findall(r"^  (\w+) +(billing|sales)$", output, re.MULTILINE))
    assert (
        len(plan & {("ann", "sales"), ("bo", "sales"), ("cy", "billing"), ("dee", "billing")}) >= 2
    )  # the baseline has none


def test_the_commands_on_the_shell_page_run(shell):
    assert "told" in shell("\n".join(blocks(ROOT / "docs" / "shell.md", "sh")))


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files_and_their_headings(page):
    def leads_somewhere(link):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not leads_somewhere(link)] == []


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_source_files_that_a_page_names_exist(page):
    paths = re.findall(r"`((?:cpmsolve|oracles|tests)/[\w/.]*)`", page.read_text(encoding="utf-8"))
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_reference_has_every_public_name():
    entries = re.findall(
        r"^::: (\S+)(?:\n +options: \{members: \[(.*)\]\})?",
        (ROOT / "docs" / "api.md").read_text("utf-8"),
        re.M,
    )
    listed = [pkgutil.resolve_name(path) for path, _ in entries]
    public = [getattr(module, each) for module in MODULES for each in module.__all__]
    assert [each for each in public if each not in listed and not inspect.ismodule(each)] == []
