"""The direction of the imports, and the boundaries that underscores mark."""

import ast
import importlib.util
from graphlib import TopologicalSorter

from tests.conftest import ROOT

# A part may import from its own layer and from those before it.
LAYERS = [
    {"oracles"},
    {"_problem", "_state", "_wording"},
    {"observers", "_models", "_tables"},
    {"_evidence"},
    {"_policies"},
    {"_learners"},
    {"_plots"},
    {"_simulation", "_report"},
    {"_study"},
    {"_cli", "testing"},
    {"__init__", "__main__"},
]
PATHS = {path.relative_to(ROOT).parts: path for path in (ROOT / "cpmsolve").rglob("*.py")} | {
    ("cpmsolve", *path.relative_to(ROOT).parts): path for path in (ROOT / "oracles").rglob("*.py")
}
TREES = {".".join(parts)[:-3]: ast.parse(path.read_text(encoding="utf-8")) for parts, path in PATHS.items()}


def imported_by(module):
    """The package's modules that it imports anywhere, for annotations too."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.ImportFrom):
            source = importlib.util.resolve_name(
                "." * node.level + (node.module or ""), module.rpartition(".")[0]
            )
            for alias in node.names:
                named = f"{source}.{alias.name}"
                candidates = named, f"{named}.__init__", source, f"{source}.__init__"
                yield from [candidate for candidate in candidates if candidate in TREES][:1]


IMPORTS = {module: set(imported_by(module)) for module in TREES}


def test_imports_run_one_way_between_parts():
    layer = {part: height for height, parts in enumerate(LAYERS) for part in parts}
    edges = {(user.split(".")[1], used.split(".")[1]) for user in IMPORTS for used in IMPORTS[user]}
    assert ("_learners", "observers") in edges
    assert {(user, used) for user, used in edges if layer[used] > layer[user]} == set()
    TopologicalSorter(
        {part: {used for user, used in edges if user == part != used} for part in layer}
    ).prepare()


def test_the_rest_reaches_the_oracles_by_their_public_names_or_their_toolkit():
    outside = [module for module in IMPORTS if not module.startswith("cpmsolve.oracles")]
    used = {used for module in outside for used in IMPORTS[module] if used.startswith("cpmsolve.oracles")}
    assert used == {"cpmsolve.oracles.__init__", "cpmsolve.oracles._toolkit"}


def test_no_modules_import_each_other_in_a_cycle():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) == len(TREES)


def is_private(name):
    """A named tuple's methods are public, whatever they look like."""
    return (
        name.startswith("_") and not name.startswith("__") and name not in ("_replace", "_asdict", "_fields")
    )


def private_uses(module):
    """Underscored attributes of other objects that this module does not define, and underscored imports."""
    nodes = list(ast.walk(TREES[module]))
    attributes = [node for node in nodes if isinstance(node, ast.Attribute) and is_private(node.attr)]
    inherited = [node for node in attributes if ast.unparse(node.value) in ("self", "cls", "super()")]
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    own |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    own |= {node.attr for node in inherited if isinstance(node.ctx, ast.Store)}
    modules = {part for name in TREES for part in name.split(".")}
    names = [node.attr for node in attributes if node not in inherited and node.attr not in own]
    names += [alias.name for node in nodes if isinstance(node, ast.ImportFrom) for alias in node.names]
    return [f"{module}: {name}" for name in names if is_private(name) and name not in modules]


def test_modules_hardly_use_each_others_private_members():
    uses = [use for module in TREES for use in private_uses(module)]
    assert len(uses) < 40, uses
