"""Tables and transactions, in SQLite or PostgreSQL. SQLAlchemy is loaded only once a study is opened."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ...oracles._toolkit import as_number
from ._base import Damaged, Database, Row, Tables

__all__ = ["Damaged", "Database", "Row", "Tables", "copy_study", "database_at"]


def database_at(path: str | os.PathLike[str], timeout: float, argument: str = "path") -> Database:
    """No error here repeats what was given, which may hold a password."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"{argument} must name the study's file, not be a {type(path).__name__}")
    text, timeout = os.fsdecode(path), as_number(timeout, "timeout", zero=True)
    if text == ":memory:":
        raise ValueError(f"{argument} must name a file: to learn in memory, use a learner without a study")
    if url := re.match(r"\s*postgres(ql)?(\+\w+)?://", text, re.IGNORECASE):
        from ._postgresql import PostgreSQL

        return PostgreSQL("postgresql://" + text[url.end() :].strip(), timeout)
    if re.search(r"^[\w+:]{2,}://|\bpostgres(ql)?(\+\w+)?:[/\\]", text):
        raise ValueError(f"{argument} must name a file, or be a string that starts with postgresql://")
    from ._sqlite import SQLite

    return SQLite(Path(text).absolute(), timeout)


def copy_study(source: Database, target: Database) -> None:
    """All of it in one transaction, as it was at one moment, and in the newest format."""
    with source.transaction(write=False) as tables:
        contents, snapshot = tables.contents(), tables.snapshot(after=0)
    with target.transaction(write=True, create=True) as tables:
        if not tables.blank:
            raise FileExistsError(f"there is already a study at {target.location}: copy it to a new place")
        tables.create()
        for name, rows in contents.items():
            tables.insert(name, rows)
        if snapshot:
            tables.replace_snapshot(snapshot)
