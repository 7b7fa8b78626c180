"""The SQLite file: its tables, its transactions, and the ways in which it can fail."""

from __future__ import annotations

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"CPMS")
_SYNCHRONOUS = "EXTRA"  # a commit outlasts a power cut

# Users keep these files for good. Any change here needs a new FORMAT, a migration, and a test of both.
_SCHEMA = """
CREATE TABLE study (uid TEXT NOT NULL, seed TEXT NOT NULL);
CREATE TABLE games (
    version INTEGER PRIMARY KEY, learner TEXT NOT NULL, options TEXT NOT NULL,
    labels TEXT NOT NULL, bounds TEXT NOT NULL, oracle TEXT, feedback TEXT, probes TEXT,
    observers TEXT, departed TEXT NOT NULL);
CREATE TABLE events (
    number INTEGER PRIMARY KEY, time TEXT NOT NULL, kind TEXT NOT NULL, action INTEGER, detail TEXT);
CREATE TABLE actions (
    id INTEGER PRIMARY KEY, key TEXT, game INTEGER NOT NULL REFERENCES games, state TEXT NOT NULL,
    asked INTEGER NOT NULL REFERENCES events, closed INTEGER REFERENCES events,
    unavailable TEXT, solution TEXT NOT NULL, outcomes TEXT NOT NULL, coefficients TEXT,
    exploring INTEGER NOT NULL, observer INTEGER, predicted TEXT NOT NULL);
CREATE TABLE feedback (
    record INTEGER PRIMARY KEY, event INTEGER NOT NULL REFERENCES events,
    game INTEGER NOT NULL REFERENCES games, action INTEGER REFERENCES actions,
    outcomes TEXT NOT NULL, coefficients TEXT, y TEXT NOT NULL, predicted TEXT,
    source TEXT, identity TEXT, retracted INTEGER REFERENCES events);
CREATE TABLE snapshot (
    event INTEGER NOT NULL, code TEXT NOT NULL, checksum INTEGER NOT NULL,
    state TEXT NOT NULL, arrays BLOB NOT NULL);
CREATE UNIQUE INDEX action_by_key ON actions (key) WHERE key IS NOT NULL;
CREATE INDEX pending_actions ON actions (id) WHERE state = 'pending';
CREATE UNIQUE INDEX feedback_by_action ON feedback (action) WHERE action IS NOT NULL
"""


class File:
    """Each transaction has a connection of its own, so none is ever shared by threads or across a fork.

    The journal is SQLite's default one, and not a write-ahead log: all that is committed is in the one file.
    """

    def __init__(self, path: Path, timeout: float) -> None:
        if path.is_dir():
            raise IsADirectoryError(f"{path} is a folder, not a study")
        self.path, self._timeout = path, timeout

    @contextmanager
    def transaction(self, *, write: bool, create: bool = False) -> Iterator[sqlite3.Connection]:
        """Commits at the end, unless there is an exception. With `create`, the file may be missing or empty."""
        address = f"{self.path.as_uri()}?mode={'rwc' if create and write else 'rw'}"
        try:
            with closing(
                sqlite3.connect(address, timeout=self._timeout, isolation_level=None, uri=True)
            ) as db:
                db.row_factory = sqlite3.Row
                if write:
                    db.execute(f"PRAGMA synchronous = {_SYNCHRONOUS}")
                    db.execute("PRAGMA secure_delete = OFF")  # an old snapshot is not worth overwriting
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                self._check(db, create)
                yield db
                db.execute("COMMIT")
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    @property
    def missing(self) -> bool:
        return not self.path.exists()

    @property
    def blank(self) -> bool:
        """Sure only inside a transaction, which first undoes a creation that was cut short."""
        return self.missing or not self.path.stat().st_size

    def _check(self, db: sqlite3.Connection, create: bool) -> None:
        (application,) = db.execute("PRAGMA application_id").fetchone()
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if self.blank:
            if not create:
                raise ValueError(f"{self.path} is empty, not a study: give a game to start one there")
        elif application != _APPLICATION_ID:
            raise ValueError(f"{self.path} is not a cpmsolve study")
        elif version > FORMAT:
            raise ValueError(
                f"{self.path} has format version {version}, from a newer cpmsolve. This one reads up to "
                f"version {FORMAT}: upgrade it"
            )
        elif self.path.stat().st_size % db.execute("PRAGMA page_size").fetchone()[0]:  # SQLite misses this
            raise ValueError(f"{self.path} is damaged: it is cut short. Restore it from a backup")

    def _explained(self, error: sqlite3.DatabaseError) -> Exception:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_NOTADB:
                return ValueError(f"{self.path} is not a cpmsolve study")
            case sqlite3.SQLITE_BUSY:
                return TimeoutError(
                    f"{self.path} was locked by another process for over timeout={self._timeout:g} s. "
                    "Nothing was changed"
                )
            case sqlite3.SQLITE_FULL:
                return OSError(errno.ENOSPC, f"the disk is full, so nothing was changed in {self.path}")
            case sqlite3.SQLITE_IOERR:
                return OSError(
                    errno.EIO, f"the disk is full or failing, so nothing was changed in {self.path}"
                )
            case sqlite3.SQLITE_CANTOPEN if not self.path.parent.is_dir():
                return FileNotFoundError(f"there is no folder {self.path.parent} for the study")
            case sqlite3.SQLITE_CANTOPEN if self.missing:
                return FileNotFoundError(f"{self.path} is missing, or cannot be created")
            case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
                return PermissionError(f"{self.path} or its folder is read-only, or not open to this user")
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_ERROR:
                return ValueError(f"{self.path} is damaged ({error}). Restore it from a backup")
        return OSError(f"{self.path} could not be used, and nothing was changed: {error}")


def create_tables(db: sqlite3.Connection) -> None:
    db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT}")
    for statement in _SCHEMA.split(";"):  # executescript would commit first
        db.execute(statement)
