import importlib.util
import os
import uuid

import pytest

from cpmsolve._study._database import _sqlite
from tests.study.server import Server, programs


@pytest.fixture(autouse=True)
def _no_waiting_for_the_disk(monkeypatch):
    """The processes that are killed do wait for it."""
    monkeypatch.setattr(_sqlite, "_SYNCHRONOUS", "OFF")


@pytest.fixture(scope="session")
def server():
    if not (os.name == "posix" and programs() and importlib.util.find_spec("psycopg")):
        give_up = pytest.fail if "REQUIRE_POSTGRESQL" in os.environ else pytest.skip
        give_up("needs PostgreSQL's programs, and the extra cpmsolve[postgresql]")
    server = Server()
    try:
        server.start()
        yield server
    finally:
        server.remove()


@pytest.fixture
def url(server):
    return f"{server.url}?study={uuid.uuid4().hex}"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "roster.db"


@pytest.fixture(params=["file", pytest.param("url", marks=pytest.mark.release)], ids=["sqlite", "postgresql"])
def path(request):
    """A place with no study yet, in each database."""
    return request.getfixturevalue(request.param)
