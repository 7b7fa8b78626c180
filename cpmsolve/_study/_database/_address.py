"""The address of a study in PostgreSQL, and a connection to it within a time limit."""

from __future__ import annotations

import math
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote

import psycopg
from psycopg.conninfo import conninfo_attempts, conninfo_to_dict, make_conninfo
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

_Result = TypeVar("_Result")
_SECRETS = "password", "sslpassword", "oauth_client_secret", "scram_client_key", "scram_server_key"
_LEAST_SECONDS = 2  # to connect, even where `timeout` says not to wait for other writers
_MOST_SECONDS = 2_000_000  # the driver counts milliseconds in 32 bits


class Address:
    """A URL, without its scheme. No error here repeats a part of it that may be a password."""

    def __init__(self, url: str) -> None:
        if (parts := _taken_apart(url)) is None:
            raise ValueError(
                "the URL must have the form postgresql://user:password@host:port/database?study=name. In a name "
                "or a password, write @ as %40, / as %2F, ? as %3F, # as %23 and & as %26"
            )
        server, self._options, query = parts
        public = {name: value for name, value in query.items() if name not in _SECRETS}
        self.location = f"postgresql://{server}"
        if public:
            self.location += "?" + "&".join(f"{name}={_readable(value)}" for name, value in public.items())
        study = query.pop("study", None)
        if study is not None and (not re.fullmatch(r"[\w.-]+", study) or len(study.encode()) > 54):
            raise ValueError("study= in the URL must be one name of up to 54 letters, digits, dots, _ and -")
        self.schema = "cpmsolve" if study is None else f"cpmsolve_{study}"
        self.name = study or self._options.get("dbname") or server.rpartition("@")[2]
        self._options |= query
        if unknown := [name for name in query if not _is_option(name)]:
            raise ValueError(
                f"the URL has the option {unknown[0]!r}, which PostgreSQL's driver does not know"
            )

    def connect(self, timeout: float) -> psycopg.Connection[Any]:
        """Try the hosts in turn. Each gets an equal share of the time that is left."""
        seconds = min(max(timeout, _LEAST_SECONDS), _MOST_SECONDS)
        deadline, whole = time.monotonic() + seconds, math.ceil(seconds)
        defaults = {
            "connect_timeout": whole,
            "tcp_user_timeout": 1000 * whole,
            "keepalives_idle": min(whole, 10),
            "keepalives_interval": 1,
        }
        # Under `initdb --locale=C` the server has no encoding, and text would come back as bytes.
        options = defaults | self._options | {"client_encoding": "utf8"}
        attempts, failures = _within(seconds, partial(conninfo_attempts, options)), []
        for done, attempt in enumerate(attempts):
            share = (deadline - time.monotonic()) / (len(attempts) - done)
            job = partial(
                psycopg.connect, make_conninfo("", **attempt), autocommit=True, prepare_threshold=None
            )
            try:
                return _within(share, job, unwanted=psycopg.Connection.close)
            except psycopg.OperationalError as error:
                failures.append(str(error))
        raise psycopg.OperationalError("; ".join(dict.fromkeys(failures)))


def _taken_apart(text: str) -> tuple[str, dict[str, Any], dict[str, str]] | None:
    """The server with no password, the driver's options for it, and the query. None if it is malformed."""
    authority = re.split(r"[/?#]", text, maxsplit=1)[0]
    login, at, hosts = authority.rpartition("@")
    rest = text.removeprefix(authority)
    place = hosts + rest.partition("?")[0]
    if "@" in rest or "#" in rest:  # a password has spilled over
        return None
    try:
        # SQLAlchemy reads one host where the driver reads a list, and would take a + for a space.
        url = make_url(f"postgresql://{login.replace('@', '%40')}{at}{rest.replace('+', '%2B')}")
        options: dict[str, Any] = conninfo_to_dict(f"postgresql://{place}")
    except (ArgumentError, ValueError, psycopg.Error):
        return None
    query = {name.lower(): value for name, value in url.query.items() if isinstance(value, str)}
    if len(query) < len(url.query) or not re.fullmatch(r"[\d,]*", options.get("port", "")):
        return None
    credentials = {"user": url.username, "password": url.password}
    options |= {name: value for name, value in credentials.items() if value}
    return f"{quote(url.username)}@{place}" if url.username else place, options, query


def _readable(text: str) -> str:
    """Only what would break a URL is escaped."""
    return re.sub(r"[%&#@\s]", lambda found: quote(found[0]), text)


def _is_option(name: str) -> bool:
    try:
        make_conninfo(**{name: ""})
    except psycopg.ProgrammingError:
        return False
    return True


def _within(
    seconds: float, job: Callable[[], _Result], unwanted: Callable[[_Result], object] = lambda _: None
) -> _Result:
    """The driver waits for each host, for 2 s at least, and for a name server with no limit. So a thread waits."""
    future: Future[_Result] = Future()

    def run() -> None:
        try:
            future.set_result(job())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        return future.result(seconds)
    except TimeoutError:
        future.add_done_callback(lambda late: late.exception() or unwanted(late.result()))
        raise psycopg.errors.ConnectionTimeout("connection timeout expired") from None
