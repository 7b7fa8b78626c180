"""A study in one SQLite file, and the ways in which that can fail."""

from __future__ import annotations

import errno
import os
import random
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path, PurePath
from typing import cast

from sqlalchemy import Connection, Engine, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from ._base import APPLICATION_ID, FORMAT, Damaged
from ._connection import Database
from ._schema import METADATA
from ._tables import Tables

_SETTINGS = (
    "PRAGMA synchronous = FULL",  # with `_sync_folder`, a commit outlasts a power cut
    "PRAGMA fullfsync = ON",  # without it, macOS leaves a commit in the drive's cache
    "PRAGMA secure_delete = OFF",  # an old snapshot is not worth overwriting
)
_QUICK_TO_VERIFY = 4_000_000  # bytes, which take some tens of milliseconds
_PAUSES = 0.0005, 0.004  # the shortest and the longest, in seconds, between two tries for a lock
_JITTER = random.SystemRandom()  # forked processes must not try in step


class SQLite(Database):
    """The journal is SQLite's default one, and not a write-ahead log: all that is committed is in the one file."""

    location: Path

    def __init__(self, path: Path, timeout: float) -> None:
        if path.is_dir():
            raise IsADirectoryError(f"{path} is a folder, not a study")
        self.location, self.name, self._timeout = path, path.name, timeout
        self._connection: Connection | None = None
        self._inode = 0

    def has_study(self) -> bool:
        return self.location.exists() and super().has_study()

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.invalidate()  # which closes it, and so undoes an unfinished transaction

    @contextmanager
    def transaction(self, *, write: bool, create: bool = False) -> Iterator[Tables]:
        if not create and not self.location.exists():
            raise self.missing()
        try:
            connection = self._connected(create=create and write)
            driver = _driver_of(connection)
            driver.execute("PRAGMA shrink_memory")  # a backup that is copied over the file may pass for it
            self._patiently(driver, "BEGIN IMMEDIATE" if write else "BEGIN")
            changes = driver.total_changes
            yield _Tables(connection, self.location, self._format(driver, create))
            self._patiently(driver, "COMMIT")
        except BaseException as error:
            self.close()
            if (explained := self._explained(error)) is None:
                raise
            raise explained from error
        if driver.total_changes != changes:
            self._sync_folder()

    def _connected(self, *, create: bool) -> Connection:
        if self._connection is not None and self._inode != _inode_of(self.location):  # it was replaced
            self.close()
        if self._connection is None:
            self._connection = _engine(f"{uri_of(self.location)}?mode={'rwc' if create else 'rw'}").connect()
            self._inode = _inode_of(self.location)
            for statement in _SETTINGS:
                self._patiently(_driver_of(self._connection), statement)
        return self._connection

    def _patiently(self, driver: sqlite3.Connection, statement: str) -> list[tuple[int]]:
        """Run a statement that needs a lock.

        SQLite's own wait is deaf to Ctrl-C, and tries ever less often, so that newcomers overtake it for good.
        Here whoever has waited longest tries most often.
        """
        start, (shortest, longest) = time.monotonic(), _PAUSES
        while True:
            try:
                return driver.execute(statement).fetchall()
            except sqlite3.OperationalError as error:
                waited = time.monotonic() - start
                if _code_of(error) != sqlite3.SQLITE_BUSY or waited >= self._timeout:
                    raise
            pause = max(longest / (1 + waited / longest), shortest)
            time.sleep(pause * _JITTER.uniform(0.5, 1.5))

    def _format(self, driver: sqlite3.Connection, create: bool) -> int:
        application, version, page = (
            self._patiently(driver, f"PRAGMA {name}")[0][0]
            for name in ("application_id", "user_version", "page_size")
        )
        # Only now is the size sure: the first read undoes a creation that was cut short.
        if not (size := self.location.stat().st_size):
            if not create:
                raise ValueError(f"{self.location} is empty, not a study: give a game to start one there")
            return 0
        if application != APPLICATION_ID:
            raise ValueError(f"{self.location} is not a cpmsolve study")
        self.require_readable(version)
        if size % page:  # SQLite misses this
            raise Damaged(self.location, "it is cut short")
        return version

    def _sync_folder(self) -> None:
        """A commit is the removal of the journal. SQLite can sync that too, but then reports a failure as its own."""
        try:
            folder = os.open(self.location.resolve().parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
        except OSError as error:
            # Windows, and some network and container mounts, have no such thing as syncing a folder.
            if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.EBADF, errno.EACCES):
                problem = f"the call was stored in {self.location}, but may not outlast a power cut"
                raise OSError(error.errno, f"{problem}: {error.strerror}") from error

    def _explained(self, error: BaseException) -> Exception | None:
        """What to raise in place of an error of the driver's."""
        path, cause = self.location, error.orig if isinstance(error, DBAPIError) else error
        if isinstance(cause, UnicodeDecodeError) and (
            fault := self._fault()
        ):  # a broken schema, in a message
            return Damaged(path, fault)
        if not isinstance(cause, sqlite3.Error):
            return None
        match _code_of(cause):
            case sqlite3.SQLITE_NOTADB:
                return ValueError(f"{path} is not a cpmsolve study, or its start is damaged")
            case sqlite3.SQLITE_BUSY:
                return self.locked(self._timeout)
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
                return Damaged(path, str(cause))
        if fault := self._fault():
            return Damaged(path, fault)
        return OSError(
            f"{path} could not be used with SQLite {sqlite3.sqlite_version}, and nothing was changed: {cause}"
        )

    def _fault(self) -> str | None:
        """What is wrong with the file, if anything. Other errors have the same codes as damage has."""
        try:
            with closing(_connect(f"{uri_of(self.location)}?mode=rw")) as db:
                version = db.execute("PRAGMA user_version").fetchone()[0]
                for name, table in METADATA.tables.items():
                    found = [column[1] for column in db.execute(f"PRAGMA table_info({name})")]
                    if version == FORMAT and found != table.columns.keys():
                        return f"the table {name} has other columns than it should"
                    for _ in db.execute(f"SELECT * FROM {name}") if found else ():
                        pass  # reading it decodes its text
                verdict = db.execute("PRAGMA integrity_check(1)").fetchone()[0]
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            unreadable = _code_of(error) in (None, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR)
            return "it cannot be read" if unreadable else None
        return None if verdict == "ok" else str(verdict)


class _Tables(Tables):
    def verify(self, *, whole: bool) -> None:
        run = self.connection.exec_driver_sql
        if (
            whole
            or run("PRAGMA page_count").scalar_one() * run("PRAGMA page_size").scalar_one()
            <= _QUICK_TO_VERIFY
        ):
            verdict = run("PRAGMA integrity_check(1)").scalar()
            if verdict != "ok":
                raise self.damaged(" ".join(str(verdict).split()))

    def mark(self) -> None:
        self.connection.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")
        self.connection.exec_driver_sql(f"PRAGMA user_version = {FORMAT}")


def tables_in_memory(location: Path | str) -> Tables:
    """Empty ones, which stand in for those at `location`."""
    tables = _Tables(_engine(":memory:").connect(), location, 0)
    tables.create()
    return tables


def uri_of(path: PurePath) -> str:
    """SQLite refuses a URI with a host, so a Windows share goes in as file:////server/share."""
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


@lru_cache(maxsize=16)
def _engine(address: str) -> Engine:
    """It holds no connection, but keeps its compiled statements for the next opening."""
    return create_engine("sqlite://", creator=partial(_connect, address), poolclass=NullPool)


def _connect(address: str) -> sqlite3.Connection:
    return sqlite3.connect(address, timeout=0, isolation_level=None, check_same_thread=False, uri=True)


def _driver_of(connection: Connection) -> sqlite3.Connection:
    """Transactions go past SQLAlchemy, which would give up a commit that only has to wait."""
    return cast(sqlite3.Connection, connection.connection.driver_connection)


def _code_of(error: Exception) -> int | None:
    """SQLite's primary result code."""
    code: int | None = getattr(error, "sqlite_errorcode", None)
    return None if code is None else code & 0xFF


def _inode_of(path: Path) -> int:
    with suppress(FileNotFoundError):
        return path.stat().st_ino
    return 0
