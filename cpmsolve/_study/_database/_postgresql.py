"""A study in a schema of a PostgreSQL database, and the ways in which that can fail."""

from __future__ import annotations

import errno
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, cast

import psycopg
from sqlalchemy import Connection, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from ._address import Address
from ._base import APPLICATION_ID, FORMAT, Damaged
from ._connection import Database
from ._tables import Tables

_MOST_MILLISECONDS = 2**31 - 1
# The driver gives no code for what goes wrong while connecting.
_BAD_OPTION = re.compile(
    r"invalid (\S+ )?(value|port number|command-line argument)|bad value|unrecognized configuration|could not match"
)


class PostgreSQL(Database):
    """The driver's errors are never chained to ours: they hold its connection, and that the password."""

    location: str

    def __init__(self, url: str, timeout: float) -> None:
        address = Address(url)
        self.location, self.name = address.location, address.name
        self._schema, self._timeout = address.schema, timeout
        self._connection: Connection | None = None
        self._engine = create_engine(
            "postgresql+psycopg://",
            creator=partial(address.connect, timeout),
            poolclass=NullPool,
            isolation_level="AUTOCOMMIT",  # transactions are begun here, with their settings in one message
            use_native_hstore=False,
        )

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.invalidate()

    @contextmanager
    def transaction(self, *, write: bool, create: bool = False) -> Iterator[Tables]:
        committing = False
        try:
            connection, version = self._begin(locked=write)
            if 0 < version < FORMAT and not write:  # a migration must not alter the tables under a reader
                _driver_of(connection).execute("ROLLBACK")
                connection, version = self._begin(locked=True)
            if not version and not create:
                raise self.missing()
            yield _Tables(connection, self.location, version, self._schema)
            committing = write
            _driver_of(connection).execute("COMMIT")
            return
        except (DBAPIError, psycopg.Error) as error:
            self._roll_back()
            explained = self._explained(error.orig if isinstance(error, DBAPIError) else error, committing)
        except BaseException:
            self._roll_back()
            raise
        try:
            raise explained
        finally:
            explained.__context__ = None

    def _roll_back(self) -> None:
        if self._connection is not None and not self._connection.invalidated:
            with suppress(psycopg.Error):
                _driver_of(self._connection).execute("ROLLBACK")
                return
        self.close()

    def _begin(self, *, locked: bool) -> tuple[Connection, int]:
        """The connection and the format. One that was lost while idle, as in a restart, is made again."""
        if self._connection is not None:
            driver = _driver_of(self._connection)
            try:
                return self._connection, self._start(driver, locked)
            except psycopg.Error:
                if not driver.closed:
                    raise
            self.close()
        self._connection = self._engine.connect()
        return self._connection, self._start(_driver_of(self._connection), locked)

    def _start(self, driver: psycopg.Connection[Any], locked: bool) -> int:
        run, schema = driver.execute, self._schema  # whose name has been checked
        wait = max(int(min(1000 * self._timeout, _MOST_MILLISECONDS)), 1)  # 0 would wait for ever
        # Settings are for this transaction only, so that they suit a connection pooler.
        statements = [f'SET LOCAL search_path = "{schema}"', f"SET LOCAL lock_timeout = {wait}"]
        if locked:
            statements = [
                "BEGIN ISOLATION LEVEL READ COMMITTED",  # to see what was committed during the wait
                *statements,
                # The server drops a client that has vanished with the lock.
                "SET LOCAL tcp_keepalives_idle = 20",
                "SET LOCAL tcp_keepalives_interval = 5",
                "SELECT set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', "
                f"'on'), true), pg_advisory_xact_lock({APPLICATION_ID}, {zlib.crc32(schema.encode()) >> 1})",
            ]
        else:
            statements = ["BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY", *statements]
        run("; ".join(statements))
        ((names, usable),) = run(
            f"SELECT array_agg(tablename::text), current_schema() FROM pg_tables WHERE schemaname = '{schema}'"
        )
        if not names:
            return 0
        if usable is None:
            raise PermissionError(f"the schema {schema} of {self.location} is not open to this user")
        if "format" not in names:
            raise ValueError(f"the schema {schema} of {self.location} is not a cpmsolve study")
        ((version,),) = run("SELECT coalesce(max(version), 0) FROM format")
        self.require_readable(version)
        return int(version)

    def _explained(self, error: BaseException | None, committing: bool) -> Exception:
        code, cause = getattr(error, "sqlstate", None) or "", " ".join(str(error).split())
        outcome = "Nothing was changed"
        if code == "55P03":
            return self.locked(self._timeout)
        if code in ("57014", "25P03", "25P04"):
            return TimeoutError(f"{self.location} ran into a time limit of the server: {cause}. {outcome}")
        if code in ("42501", "25006", "3F000"):
            return PermissionError(f"{self.location} is read-only, or not open to this user: {cause}")
        if code == "53100":
            return OSError(errno.ENOSPC, f"the disk is full, so nothing was changed in {self.location}")
        if code in ("XX001", "XX002", "42703", "42P01"):
            return Damaged(self.location, cause)
        if isinstance(error, psycopg.DataError):
            return ValueError(f"{self.location} cannot hold what was given: {cause}. {outcome}")
        if not code and _BAD_OPTION.search(cause):
            return ValueError(f"the URL {self.location} has a bad option: {cause}")
        if not code or code.startswith(("08", "57P")):
            if committing:
                outcome = "The call may or may not have been stored"
            return ConnectionError(f"there is no connection to {self.location}: {cause}. {outcome}")
        return OSError(f"{self.location} could not be used: {cause}. {outcome}")


def _driver_of(connection: Connection) -> psycopg.Connection[Any]:
    return cast("psycopg.Connection[Any]", connection.connection.driver_connection)


class _Tables(Tables):
    def __init__(self, connection: Connection, location: str, version: int, schema: str) -> None:
        super().__init__(connection, location, version)
        self._schema = schema

    def create(self) -> None:
        run = self.connection.exec_driver_sql
        if run("SELECT current_schema()").scalar() is None:  # its owner may have made it for this user
            run(f'CREATE SCHEMA "{self._schema}"')
        run("CREATE TABLE format (version integer NOT NULL)")
        super().create()

    def verify(self, *, whole: bool) -> None:
        """The server looks after its own pages."""

    def mark(self) -> None:
        self.connection.exec_driver_sql("DELETE FROM format")
        self.connection.exec_driver_sql(f"INSERT INTO format VALUES ({FORMAT})")
