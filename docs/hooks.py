"""Brings into the site what lives outside docs/: the changelog, the examples and the commands' help."""

import subprocess
import sys
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).parent.parent
COMMANDS = "init", "ask", "tell", "import", "status", "report", "copy", "simulate", "solve", "compile"


def on_files(files, config):
    for path in ROOT / "CHANGELOG.md", *ROOT.glob("examples/*.*"):
        files.append(File.generated(config, path.relative_to(ROOT).as_posix(), abs_src_path=str(path)))
    return files


def on_page_markdown(markdown, page, **_):
    """Links are written for the repository, where docs/ is a folder. On the site it is the root."""
    markdown = markdown.replace("](docs/", "](").replace("](../docs/", "](../")
    if "/" not in page.file.src_uri:
        markdown = markdown.replace("](../", "](")
    if "<!-- commands -->" in markdown:
        markdown = markdown.replace("<!-- commands -->", "\n".join(map(help_of, COMMANDS)))
    return markdown


def help_of(command):
    text = subprocess.check_output([sys.executable, "-m", "cpmsolve", command, "--help"], cwd=ROOT, text=True)
    return f"## {command}\n\n```text\n{text}```\n"
