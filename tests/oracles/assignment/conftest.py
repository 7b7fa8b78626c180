import pytest

from cpmsolve.oracles._assignment import _automatic
from cpmsolve.oracles._assignment._jit._loading import LOADER
from cpmsolve.oracles._assignment._jit._marks import KERNELS
from tests.conftest import at_release


@pytest.fixture
def uncompiled(monkeypatch):
    """Call it to go on as a process that has not loaded the compiled code."""

    def unload():
        monkeypatch.setattr(LOADER, "loaded", False)
        monkeypatch.setattr(LOADER, "ready", lambda seconds=0: False)
        for kernel in KERNELS:
            monkeypatch.setattr(kernel, "run", kernel.source)

    return unload


@pytest.fixture
def as_if_large(monkeypatch):
    """Small problems take the methods of large ones."""
    monkeypatch.setattr(_automatic, "SMALL_TABLE", 0)
    monkeypatch.setattr(_automatic, "DENSE_WORK", -1)
    monkeypatch.setattr(_automatic.Large, "_direct", lambda *_: None)


@pytest.fixture(
    params=["scipy", "ortools", "uncompiled", "large uncompiled", *at_release("hungarian", "shortlists")]
)
def backend(request, uncompiled, monkeypatch):
    """The name of a back end, with things arranged so that each method gets its turn.

    "hungarian" compiles for half a minute, so only release tests may ask for it.
    """
    if request.param in ("shortlists", "large uncompiled"):
        request.getfixturevalue("as_if_large")
    if request.param == "large uncompiled":
        monkeypatch.setattr(_automatic.Large, "_scipy_seconds", float("inf"))
    if request.param.endswith("uncompiled"):
        uncompiled()
        return "auto"
    return "hungarian" if request.param == "shortlists" else request.param
