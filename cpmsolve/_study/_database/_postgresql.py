"""A study in a schema of a PostgreSQL database, and the ways in which that can fail."""

from __future__ import annotations

import errno
import math
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

from sqlalchemy import Connection, NullPool, create_engine, text
from sqlalchemy.exc import DataError, DBAPIError

from ._base import FORMAT, Database, Tables
from ._sql import SqlTables

_LOCK_CLASS = int.from_bytes(b"CPMS")
_MOST_MILLISECONDS = 2**31 - 1
_SECRETS = "password", "sslpassword", "oauth_client_secret", "scram_client_key", "scram_server_key"
_HOST = r"(?:\[[^]@]*\]|[^:/?#@,[]*)(?::\d*)?"
_URL = re.compile(
    r"postgresql://(?:(?P<user>[^:/?#]*)(?::(?P<password>[^/?#]*))?@)?"
    rf"(?P<place>{_HOST}(?:,{_HOST})*(?:/[^?#@]*)?)(?:\?(?P<query>[^#@]*))?"
)
# For this transaction only, so that they suit a connection pooler. The server drops a client that has
# vanished with the lock, and says that a commit is done only once it is on disk.
_SETTINGS = text("""
    SELECT set_config('search_path', quote_ident(:schema), true), set_config('lock_timeout', :wait, true),
        set_config('tcp_keepalives_idle', '20', true), set_config('tcp_keepalives_interval', '5', true),
        set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), true)
""")
_LOCK = text("SELECT pg_advisory_xact_lock(CAST(:class AS integer), CAST(:study AS integer))")
_TABLES = text("SELECT tablename, current_schema() FROM pg_catalog.pg_tables WHERE schemaname = :schema")


class PostgreSQL(Database):
    """The driver gets the password apart from the URL, and its errors are never chained to ours."""

    location: str

    def __init__(self, url: str, timeout: float) -> None:
        try:
            import psycopg
        except ImportError:
            raise ImportError("a study in PostgreSQL needs: pip install 'cpmsolve[postgresql]'") from None
        server, query, secrets = _taken_apart(url)
        self.location = server + (f"?{'&'.join(query)}" if query else "")
        names = [unquote(each.partition("=")[2]) for each in query if each.startswith("study=")]
        self._schema, self._timeout = _schema_of(names), timeout
        self.name = names[0] if names else unquote(server.split("/", 3)[-1]).rpartition("@")[2]
        address = f"{server}?{'&'.join(each for each in query if not each.startswith('study='))}"
        seconds = math.ceil(min(timeout, 2_000_000)) or 1
        limits: dict[str, Any] = {
            "connect_timeout": max(int(min(timeout, seconds)), 2),
            "tcp_user_timeout": 1000 * seconds,
            "keepalives_idle": min(seconds, 10),
            "keepalives_interval": 1,
        }
        limits = {name: limit for name, limit in limits.items() if f"{name}=" not in address}
        self._engine = create_engine(
            "postgresql+psycopg://",
            creator=lambda: psycopg.connect(address, prepare_threshold=None, **limits, **secrets),
            poolclass=NullPool,
            use_native_hstore=False,
        )

    @contextmanager
    def transaction(self, *, write: bool, create: bool = False) -> Iterator[Tables]:
        committing = False
        try:
            with self._engine.connect() as connection:
                version = self._begin(connection, write)
                if not version and not create:
                    raise FileNotFoundError(f"there is no study at {self.location}: give a game to start one")
                yield _Tables(self, connection, version, self._schema)
                committing = write
                connection.commit()
            return
        except DBAPIError as error:
            explained = self._explained(error, committing)
        try:
            raise explained
        finally:
            explained.__context__ = None  # the driver's error holds its connection, and that the password

    def _begin(self, connection: Connection, write: bool) -> int:
        # A writer must see what was committed while it waited for its turn.
        level = "READ COMMITTED" if write else "REPEATABLE READ, READ ONLY"
        connection.exec_driver_sql(f"SET TRANSACTION ISOLATION LEVEL {level}")
        wait = max(int(min(1000 * self._timeout, _MOST_MILLISECONDS)), 1)  # 0 would wait for ever
        connection.execute(_SETTINGS, {"schema": self._schema, "wait": str(wait)})
        if write:
            connection.execute(_LOCK, {"class": _LOCK_CLASS, "study": zlib.crc32(self._schema.encode()) >> 1})
        if not (tables := connection.execute(_TABLES, {"schema": self._schema}).all()):
            return 0
        if tables[0].current_schema is None:
            raise PermissionError(f"the schema {self._schema} of {self.location} is not open to this user")
        if not any(table.tablename == "format" for table in tables):
            raise ValueError(f"the schema {self._schema} of {self.location} is not a cpmsolve study")
        version: int = connection.exec_driver_sql("SELECT coalesce(max(version), 0) FROM format").scalar_one()
        self.require_readable(version)
        return version

    def _explained(self, error: DBAPIError, committing: bool) -> Exception:
        code, cause = getattr(error.orig, "sqlstate", None) or "", " ".join(str(error.orig).split())
        outcome = "Nothing was changed"
        if code == "55P03":
            return TimeoutError(
                f"{self.location} was locked by another process for over timeout={self._timeout:g} s. {outcome}"
            )
        if code in ("42501", "25006", "3F000"):
            return PermissionError(f"{self.location} is read-only, or not open to this user: {cause}")
        if code == "53100":
            return OSError(errno.ENOSPC, f"the disk is full, so nothing was changed in {self.location}")
        if code in ("XX001", "XX002", "42703", "42P01"):
            return self.damaged(cause)
        if isinstance(error, DataError):
            return ValueError(f"{self.location} cannot hold what was given: {cause}. {outcome}")
        if not code or code.startswith(("08", "57P")):
            outcome = "The call may or may not have been stored" if committing else outcome
            return ConnectionError(f"there is no connection to {self.location}: {cause}. {outcome}")
        return OSError(f"{self.location} could not be used: {cause}. {outcome}")


class _Tables(SqlTables):
    def __init__(self, database: Database, connection: Connection, version: int, schema: str) -> None:
        super().__init__(database, connection, version)
        self._schema = schema

    def create(self) -> None:
        run = self._connection.exec_driver_sql
        if run("SELECT current_schema()").scalar() is None:  # its owner may have made it for this user
            run(f'CREATE SCHEMA "{self._schema}"')
        run("CREATE TABLE format (version integer NOT NULL)")
        super().create()
        run("CREATE INDEX action_by_key ON actions USING hash (key)")  # a B-tree would refuse long keys

    def verify(self, *, whole: bool) -> None:
        """The server looks after its own pages."""

    def _mark(self) -> None:
        self._connection.exec_driver_sql("DELETE FROM format")
        self._connection.exec_driver_sql(f"INSERT INTO format VALUES ({FORMAT})")


def _taken_apart(url: str) -> tuple[str, list[str], dict[str, Any]]:
    """The URL up to its query, the query's parts, and the secrets that have been taken out of both."""
    parts = _URL.fullmatch(url)
    query = [each for each in ((parts and parts["query"]) or "").split("&") if each]
    if parts is None or not all("=" in each for each in query):
        raise ValueError(
            "the URL must have the form postgresql://user:password@host:port/database?study=name. In a name or "
            "a password, write @ as %40, / as %2F, ? as %3F, # as %23 and & as %26"
        )
    secrets = {} if parts["password"] is None else {"password": unquote(parts["password"])}
    public = []
    for each in query:
        name, _, value = each.partition("=")
        if (name := unquote(name).lower()) in _SECRETS:
            secrets[name] = unquote(value)
        else:
            public.append(each)
    user = f"{parts['user'].replace('@', '%40')}@" if parts["user"] else ""
    return f"postgresql://{user}{parts['place']}", public, secrets


def _schema_of(names: list[str]) -> str:
    if not names:
        return "cpmsolve"
    if len(names) > 1 or not re.fullmatch(r"[\w.-]+", names[0]) or len(names[0].encode()) > 54:
        raise ValueError("study= in the URL must be one name of up to 54 letters, digits, dots, _ and -")
    return f"cpmsolve_{names[0]}"
