import importlib.util
import os
import tempfile
import uuid
from pathlib import Path

import pytest

from tests.study.server import Server, programs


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
    """In memory where the system has such a folder, as every call waits for the disk."""
    if not os.access("/dev/shm", os.W_OK):
        yield tmp_path / "roster.db"
        return
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder) / "roster.db"


@pytest.fixture(params=["file", pytest.param("url", marks=pytest.mark.release)], ids=["sqlite", "postgresql"])
def path(request):
    """A place with no study yet, in each database."""
    return request.getfixturevalue(request.param)
