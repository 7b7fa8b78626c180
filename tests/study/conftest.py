import pytest

from cpmsolve._study._database import _sqlite


@pytest.fixture(autouse=True)
def _no_waiting_for_the_disk(monkeypatch):
    """The processes that are killed do wait for it."""
    monkeypatch.setattr(_sqlite, "_SYNCHRONOUS", "OFF")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "roster.db"
