"""A study in one SQLite file, and the ways in which that can fail."""

from __future__ import annotations

import errno
import os
import random
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache, partial
from pathlib import Path, PurePath
from typing import NamedTuple, cast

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


class _Stamp(NamedTuple):
    inode: int
    size: int
    modified: int


class SQLite(Database):
    """The journal is SQLite's default one, and not a write-ahead log: all that is committed is in the one file."""

    location: Path

    def __init__(self, path: Path, timeout: float) -> None:
        if path.is_dir():
            raise IsADirectoryError(f"{path} is a folder, not a study")
        self.location, self.name, self._timeout = path, path.name, timeout
        self._connection: Connection | None = None
        self._left: _Stamp | None = None  # the file, as the last transaction left it
        self._folder = path.resolve().parent

    def has_study(self) -> bool:
        return self.location.exists() and super().has_study()

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.invalidate()  # which closes it, and so undoes an unfinished transaction

    @contextmanager
    def transaction(self, *, write: bool, create: bool = False) -> Iterator[Tables]:
        if (stamp := _stamp_of(self.location)) is None and not create:
            raise self.missing()
        try:
            connection = self._connected(stamp, create=create and write)
            driver = _driver_of(connection)
            self._patiently(driver, "BEGIN IMMEDIATE" if write else "BEGIN")
            changes, version = driver.total_changes, self._patiently(driver, "PRAGMA user_version")[0][0]
            if version != FORMAT or stamp != self._left:
                self._check(driver, version, create)
            yield _Tables(connection, self.location, version)
            self._patiently(driver, "COMMIT")
        except BaseException as error:
            self.close()
            if (explained := self._explained(error)) is None:
                raise
            raise explained from error
        self._left = stamp
        if driver.total_changes != changes:
            self._left = _stamp_of(self.location)
            self._sync_folder()

    def _connected(self, stamp: _Stamp | None, *, create: bool) -> Connection:
        """A backup may have been moved into the file's place, or copied over it."""
        if stamp is None or self._left is None or stamp.inode != self._left.inode:
            self.close()
        if self._connection is None:
            mode = "rwc" if create else "rw"
            self._connection, self._left = _engine(f"{uri_of(self.location)}?mode={mode}").connect(), None
            for statement in _SETTINGS:
                self._patiently(_driver_of(self._connection), statement)
        elif stamp != self._left:
            _driver_of(self._connection).execute("PRAGMA shrink_memory")  # forget the pages that were read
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

    def _check(self, driver: sqlite3.Connection, version: int, create: bool) -> None:
        """Only after the first read is the size sure, as that undoes a creation that was cut short."""
        if not (size := self.location.stat().st_size):
            if create:
                return
            raise ValueError(f"{self.location} is empty, not a study: give a game to start one there")
        if driver.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise ValueError(f"{self.location} is not a cpmsolve study")
        self.require_readable(version)
        if size % driver.execute("PRAGMA page_size").fetchone()[0]:  # SQLite misses this
            raise Damaged(self.location, "it is cut short")

    def _sync_folder(self) -> None:
        """A commit is the removal of the journal. SQLite can sync that too, but then reports a failure as its own."""
        try:
            folder = os.open(self._folder, os.O_RDONLY)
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
    return create_engine(
        "sqlite://", creator=partial(_connect, address), poolclass=NullPool, paramstyle="named"
    )


def _connect(address: str) -> sqlite3.Connection:
    return sqlite3.connect(address, timeout=0, isolation_level=None, check_same_thread=False, uri=True)


def _driver_of(connection: Connection) -> sqlite3.Connection:
    """Transactions go past SQLAlchemy, which would give up a commit that only has to wait."""
    return cast(sqlite3.Connection, connection.connection.driver_connection)


def _code_of(error: Exception) -> int | None:
    """SQLite's primary result code."""
    code: int | None = getattr(error, "sqlite_errorcode", None)
    return None if code is None else code & 0xFF


def _stamp_of(path: Path) -> _Stamp | None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return _Stamp(status.st_ino, status.st_size, status.st_mtime_ns)
