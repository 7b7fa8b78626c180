"""The examples run, and so does the code in the README and the docs."""

import inspect
import os
import re
import shutil
import subprocess
import sys

import pytest

import cpmsolve as cpm
from tests.conftest import ROOT

pytestmark = pytest.mark.release

PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = [path for path in sorted(ROOT.glob("examples/*.py")) if not path.name.startswith("make_")]


@pytest.fixture
def run(tmp_path):
    """Run Python in a scratch folder that holds a copy of the examples."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(ROOT), "MPLBACKEND": "Agg"}
        done = subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return python


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


def name(path):
    return str(path.relative_to(ROOT))


@pytest.mark.parametrize("example", EXAMPLES, ids=name)
def test_an_example_runs_and_reports(example, run):
    assert run(name(example)).strip()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=name)
def test_the_python_on_a_page_runs(page, run):
    run("-c", "\n".join(blocks(page, "python")))


@pytest.fixture
def shell(tmp_path):
    """Run bash in a scratch folder, with this checkout as the command."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")

    def bash(script):
        command = (
            f'cpmsolve() {{ "{sys.executable}" -m cpmsolve "$@"; }}; export -f cpmsolve; set -e\n{script}'
        )
        environment = os.environ | {"PYTHONPATH": str(ROOT), "TMPDIR": str(tmp_path)}
        done = subprocess.run(
            ["bash", "-c", command], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return bash


def test_a_month_of_rosters_from_the_shell_finds_the_better_roster(shell):
    output = shell(f'bash "{ROOT}/examples/a_month_of_rosters.sh"')
    assert "29 steps told, 2 pending" in output
    plan = re.findall(r"^  (\w+) +(billing|sales)$", output, re.MULTILINE)
    assert plan == [("ann", "sales"), ("bo", "sales"), ("cy", "billing"), ("dee", "billing")]


def test_the_commands_on_the_shell_page_run(shell):
    assert "told" in shell("\n".join(blocks(ROOT / "docs" / "shell.md", "sh")))


def test_the_readmes_main_command_runs(run):
    command = re.search(r"bin/cpmsolve (simulate .*)", (ROOT / "README.md").read_text(encoding="utf-8"))
    assert "regret" in run("-m", "cpmsolve", *command[1].split()).lower()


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


def test_the_reference_lists_every_public_name_with_its_arguments():
    reference = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    missing = []
    for module in cpm, cpm.oracles, cpm.observers:
        for public in module.__all__:
            if not re.search(rf"[`.]{public}\b", reference):
                missing.append(public)
            elif call := re.search(rf"`{public}\((.*?)\)`", reference):
                arguments = inspect.signature(getattr(module, public)).parameters.values()
                named = {each.name for each in arguments if each.kind != each.VAR_KEYWORD}
                written = set(re.findall(r"(?:^|, )([a-z_]+)(?=[=,]|$)", call[1]))
                missing += [f"{public}({argument})" for argument in (named ^ written) - {"seed"}]
    assert missing == []
