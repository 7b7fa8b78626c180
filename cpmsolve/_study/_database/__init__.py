"""Tables and transactions, in SQLite or PostgreSQL. SQLAlchemy is loaded only once a study is opened."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ...oracles._toolkit import as_number
from ._base import FORMAT, Contents, Damaged, Row
from ._connection import Database

__all__ = ["FORMAT", "Contents", "Damaged", "Database", "Row", "database_at"]


def database_at(path: str | os.PathLike[str], timeout: float, argument: str = "path") -> Database:
    """No error here repeats what was given, which may hold a password."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"{argument} must name the study's file, not be a {type(path).__name__}")
    text, timeout = os.fsdecode(path), as_number(timeout, "timeout", zero=True)
    if text == ":memory:":
        raise ValueError(f"{argument} must name a file: to learn in memory, use a learner without a study")
    scheme, is_url, rest = text.strip().partition("://")
    if is_url and scheme.lower().partition("+")[0] in ("postgres", "postgresql"):
        try:
            import psycopg  # noqa: F401
        except ImportError:
            raise ImportError(
                "a study in PostgreSQL needs the extra cpmsolve[postgresql]: pip install 'psycopg[binary]'"
            ) from None
        from ._postgresql import PostgreSQL

        return PostgreSQL(rest, timeout)
    if re.search(r"^[\w+:]{2,}://|\bpostgres(ql)?(\+\w+)?:[/\\]", text):  # a Path has lost one slash
        raise ValueError(f"{argument} must name a file, or be a string that starts with postgresql://")
    from ._sqlite import SQLite

    return SQLite(Path(text).absolute(), timeout)
