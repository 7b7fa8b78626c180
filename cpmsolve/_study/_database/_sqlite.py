"""A study in one SQLite file, and the ways in which that can fail."""

from __future__ import annotations

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache, partial
from pathlib import Path, PurePath

from sqlalchemy import Connection, Engine, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from ._base import FORMAT, Database, Tables
from ._schema import COLUMNS, SNAPSHOT, TABLES
from ._sql import SqlTables

_APPLICATION_ID = int.from_bytes(b"CPMS")
_SYNCHRONOUS = "EXTRA"  # a commit outlasts a power cut
_LONGEST_WAIT = 2_000_000  # seconds; beyond 2**31 milliseconds SQLite does not wait at all
_QUICK_TO_VERIFY = 4_000_000  # bytes, which take some tens of milliseconds


class SQLite(Database):
    """The journal is SQLite's default one, and not a write-ahead log: all that is committed is in the one file."""

    location: Path

    def __init__(self, path: Path, timeout: float) -> None:
        if path.is_dir():
            raise IsADirectoryError(f"{path} is a folder, not a study")
        self.location, self.name, self._timeout = path, path.name, timeout

    def has_study(self) -> bool:
        return self.location.exists() and super().has_study()

    @contextmanager
    def transaction(self, *, write: bool, create: bool = False) -> Iterator[Tables]:
        if not create and not self.location.exists():
            raise FileNotFoundError(f"there is no study at {self.location}: give a game to start one")
        engine = _engine(self.location, "rwc" if create and write else "rw", self._timeout)
        try:
            with engine.connect() as connection:
                run = connection.exec_driver_sql
                if write:
                    run(f"PRAGMA synchronous = {_SYNCHRONOUS}")
                    run("PRAGMA fullfsync = ON")  # without it, macOS leaves a commit in the drive's cache
                    run("PRAGMA secure_delete = OFF")  # an old snapshot is not worth overwriting
                run("BEGIN IMMEDIATE" if write else "BEGIN")
                yield _Tables(self, connection, self._format(connection, create))
                connection.commit()
        except DBAPIError as error:
            raise self._explained(error.orig) from error.orig
        except UnicodeDecodeError as error:  # sqlite3 raises it for a message that quotes a broken schema
            if not (fault := self._fault()):
                raise
            raise self.damaged(fault) from error

    def _format(self, connection: Connection, create: bool) -> int:
        application, version, page = (
            connection.exec_driver_sql(f"PRAGMA {name}").scalar_one()
            for name in ("application_id", "user_version", "page_size")
        )
        # Only now is the size sure: the first read undoes a creation that was cut short.
        if not (size := self.location.stat().st_size):
            if not create:
                raise ValueError(f"{self.location} is empty, not a study: give a game to start one there")
            return 0
        if application != _APPLICATION_ID:
            raise ValueError(f"{self.location} is not a cpmsolve study")
        self.require_readable(version)
        if size % page:  # SQLite misses this
            raise self.damaged("it is cut short")
        return int(version)

    def _explained(self, error: BaseException | None) -> Exception:
        path = self.location
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_NOTADB:
                return ValueError(f"{path} is not a cpmsolve study, or its start is damaged")
            case sqlite3.SQLITE_BUSY:
                return TimeoutError(
                    f"{path} was locked by another process for over timeout={self._timeout:g} s. "
                    "Nothing was changed"
                )
            case sqlite3.SQLITE_FULL:
                return OSError(errno.ENOSPC, f"the disk is full, so nothing was changed in {path}")
            case sqlite3.SQLITE_IOERR:
                return OSError(errno.EIO, f"the disk is full or failing, so nothing was changed in {path}")
            case sqlite3.SQLITE_CANTOPEN if not path.parent.is_dir():
                return FileNotFoundError(f"there is no folder {path.parent} for the study")
            case sqlite3.SQLITE_CANTOPEN if not path.exists():
                return FileNotFoundError(f"{path} is missing, or cannot be created")
            case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
                return PermissionError(f"{path} or its folder is read-only, or not open to this user")
            case sqlite3.SQLITE_CORRUPT:
                return self.damaged(str(error))
        if fault := self._fault():
            return self.damaged(fault)
        return OSError(
            f"{path} could not be used with SQLite {sqlite3.sqlite_version}, and nothing was changed: {error}"
        )

    def _fault(self) -> str | None:
        """What is wrong with the file, if anything. Other errors have the same codes as damage has."""
        try:
            with closing(_connect(self.location, "rw", self._timeout)) as db:
                version = db.execute("PRAGMA user_version").fetchone()[0]
                expected = {name: COLUMNS.get((name, version), []) for name in TABLES}
                expected["snapshot"] = list(SNAPSHOT.columns)
                for name, columns in expected.items() if version else ():
                    found = [column[1] for column in db.execute(f"PRAGMA table_info({name})")]
                    if found != [column.name for column in columns]:
                        return f"the table {name} has other columns than it should"
                    for _ in db.execute(f"SELECT * FROM {name}") if columns else ():
                        pass  # reading it decodes its text
                verdict = db.execute("PRAGMA integrity_check(1)").fetchone()[0]
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            return "it cannot be read" if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR) else None
        return None if verdict == "ok" else str(verdict)


class _Tables(SqlTables):
    _database: SQLite

    def create(self) -> None:
        super().create()
        self._connection.exec_driver_sql(
            "CREATE UNIQUE INDEX action_by_key ON actions (key) WHERE key IS NOT NULL"
        )

    def verify(self, *, whole: bool) -> None:
        if whole or self._database.location.stat().st_size <= _QUICK_TO_VERIFY:
            verdict = self._connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar()
            if verdict != "ok":
                raise self.damaged(" ".join(str(verdict).split()))

    def _mark(self) -> None:
        self._connection.exec_driver_sql(f"PRAGMA application_id = {_APPLICATION_ID}")
        self._connection.exec_driver_sql(f"PRAGMA user_version = {FORMAT}")


@lru_cache(maxsize=16)
def _engine(path: Path, mode: str, timeout: float) -> Engine:
    """It holds no connection, but keeps its compiled statements for the next opening."""
    return create_engine("sqlite://", creator=partial(_connect, path, mode, timeout), poolclass=NullPool)


def _connect(path: Path, mode: str, timeout: float) -> sqlite3.Connection:
    address = f"{uri_of(path)}?mode={mode}"
    return sqlite3.connect(address, timeout=min(timeout, _LONGEST_WAIT), isolation_level=None, uri=True)


def uri_of(path: PurePath) -> str:
    """SQLite refuses a URI with a host, so a Windows share goes in as file:////server/share."""
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)
