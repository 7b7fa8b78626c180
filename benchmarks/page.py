"""What the benchmarks share: a command line, Markdown tables, and the writing of docs/benchmarks.md.

A script has parts. Each is a function that prints its method and its table, and its keyword-only arguments are the
options. With --write, the output replaces the block of the page that starts `<!-- SCRIPT PART -->`.
"""

import argparse
import inspect
import os
import platform
import re
import shlex
import subprocess
import sys
import time
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "benchmarks.md"


def header(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def worst(figures, meaning, form=".2f", pick=max):
    """Name the worst of a table's `figures`, which go by the names of its rows."""
    name = pick(figures, key=figures.get)
    where = " in every row" if len(set(figures.values())) == 1 else f" ({name})"
    print(f"\nThe worst {meaning} is {figures[name]:{form}}{where}.")


def main(**parts):
    """Run the parts that the command line names, or all. Each has a process, and so a peak memory, of its own."""
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--write", action="store_true", help="put the tables into docs/benchmarks.md")
    defaults = {name: default for part in parts.values() for name, default in options_of(part).items()}
    for name, default in defaults.items():
        kind = {"action": "store_true"} if default is False else {"type": type(default)}
        parser.add_argument(f"--{name}", default=None, **kind)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"the parts are {', '.join(parts)}, not {', '.join(unknown)}")

    chosen = arguments.parts or list(parts)
    for name in chosen:
        given = {option: getattr(arguments, option) for option in options_of(parts[name])}
        options = {option: value for option, value in given.items() if value is not None}
        if len(chosen) == 1 and not arguments.write:
            parts[name](**options)
        else:
            run_apart(Path(sys.argv[0]), name, options, arguments.write)


def options_of(part):
    parameters = inspect.signature(part).parameters.values()
    return {each.name: each.default for each in parameters if each.kind == each.KEYWORD_ONLY}


def run_apart(script, part, options, write):
    flags = [f"--{name}" if value is True else f"--{name}={value}" for name, value in options.items()]
    marker = f"<!-- {script.name} {part} -->"
    if write:
        around(PAGE.read_text(encoding="utf-8"), marker)  # fails before the run, and not after it

    start, lines = time.perf_counter(), []
    command = [sys.executable, "-X", "utf8", script, part, *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        for line in process.stdout:
            print(line, end="", flush=True)
            if not line.startswith("HighsMipSolverData"):  # scipy's HiGHS prints these unasked
                lines.append(line)
    if process.returncode:
        sys.exit(process.returncode)

    shown = shlex.join(["python", f"benchmarks/{script.name}", part, *flags])
    caption = f"`{shown}` took {time.perf_counter() - start:,.0f} s, with {release()} on {machine()}."
    print(f"\n{caption}\n", flush=True)
    if write:
        before, after = around(PAGE.read_text(encoding="utf-8"), marker)
        PAGE.write_text(f"{before}\n\n{''.join(lines).strip()}\n\n{caption}\n\n{after}", encoding="utf-8")


def around(page, marker):
    """The text before and after the contents of a block."""
    if marker not in page:
        sys.exit(f"{PAGE} has no block that starts {marker}")
    start = page.index(marker) + len(marker)
    return page[:start], page[page.index("<!-- end -->", start) :]


def release():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return f"cpmsolve {project['version']}"


def machine():
    linux = Path("/proc/cpuinfo")
    named = linux.exists() and re.search(r"model name\s*: (.*)", linux.read_text())
    return f"{os.cpu_count()} cores ({named[1] if named else platform.machine()})"
