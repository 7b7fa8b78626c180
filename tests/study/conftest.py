import pytest

from cpmsolve._study._storage import _file


@pytest.fixture(autouse=True)
def _no_waiting_for_the_disk(monkeypatch):
    """The processes that are killed do wait for it."""
    monkeypatch.setattr(_file, "_SYNCHRONOUS", "OFF")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "roster.db"
