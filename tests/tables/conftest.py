import pytest


@pytest.fixture
def file(tmp_path):
    """Save text exactly as given, and return its path."""

    def save(text, encoding="utf-8"):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode(encoding))
        return path

    return save
