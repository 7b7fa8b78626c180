"""The tables. Users keep studies for good: any change here needs a new FORMAT, a migration, and a test of both.

docs/storage.md says what each column holds.
"""

from sqlalchemy import BigInteger, Column, Index, Integer, LargeBinary, MetaData, Table, Text, text

METADATA = MetaData()
_Number = BigInteger().with_variant(Integer, "sqlite")  # only an INTEGER key is SQLite's own row number


def _index_of_keys(name: str) -> Index:
    """A B-tree in PostgreSQL would refuse long keys."""
    return Index(name, "key", sqlite_where=text("key IS NOT NULL"), postgresql_using="hash")


def _partial_index(name: str, column: str, where: str, *, unique: bool = False) -> Index:
    return Index(name, column, unique=unique, sqlite_where=text(where), postgresql_where=text(where))


STUDY = Table(
    "study",
    METADATA,
    Column("uid", Text, nullable=False),
    Column("seed", Text, nullable=False),
    Column("crc", _Number, nullable=False),
)
GAMES = Table(
    "games",
    METADATA,
    Column("version", _Number, primary_key=True, autoincrement=False),
    Column("learner", Text, nullable=False),
    Column("options", Text, nullable=False),
    Column("labels", Text, nullable=False),
    Column("bounds", Text, nullable=False),
    Column("oracle", Text),
    Column("feedback", Text),
    Column("probes", Text),
    Column("observers", Text),
    Column("details", Text, nullable=False),
    Column("crc", _Number, nullable=False),
)
PARTS = Table(
    "parts",
    METADATA,
    Column("digest", Text, primary_key=True),
    Column("content", Text, nullable=False),
    Column("crc", _Number, nullable=False),
)
EVENTS = Table(
    "events",
    METADATA,
    Column("number", _Number, primary_key=True, autoincrement=False),
    Column("time", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("action", _Number),
    Column("detail", Text),
    Column("crc", _Number, nullable=False),
)
ACTIONS = Table(
    "actions",
    METADATA,
    Column("id", _Number, primary_key=True, autoincrement=False),
    Column("key", Text),
    Column("game", _Number, nullable=False),
    Column("state", Text, nullable=False),
    Column("asked", _Number, nullable=False),
    Column("closed", _Number),
    Column("used", _Number),
    # What was asked for.
    Column("moment", Text, nullable=False),
    Column("step_game", Text),
    Column("step_outcomes", Text),
    Column("unavailable", Text),
    Column("pin", Text),
    Column("previous", Text),
    Column("baseline", Text),
    Column("absent", Text),
    Column("in_force", Text),
    # What was decided.
    Column("solution", Text, nullable=False),
    Column("outcomes", Text, nullable=False),
    Column("coefficients", Text),
    Column("exploring", _Number, nullable=False),
    Column("holdout", _Number),
    Column("observer", _Number),
    Column("predicted", Text, nullable=False),
    Column("paid", Text),
    Column("notes", Text),
    Column("changes", Text),
    Column("crc", _Number, nullable=False),
    _index_of_keys("action_by_key"),
    _partial_index("pending_actions", "id", "state = 'pending'"),
)
FEEDBACK = Table(
    "feedback",
    METADATA,
    Column("record", _Number, primary_key=True, autoincrement=False),
    Column("event", _Number, nullable=False),
    Column("game", _Number, nullable=False),
    Column("step_outcomes", Text),
    Column("action", _Number),
    Column("key", Text),
    Column("outcomes", Text, nullable=False),
    Column("coefficients", Text),
    Column("y", Text, nullable=False),
    Column("counts", Text),
    Column("ran", Text),
    Column("dated", Text),
    Column("predicted", Text),
    Column("source", Text),
    Column("identity", Text),
    Column("retracted", _Number),
    Column("crc", _Number, nullable=False),
    _index_of_keys("feedback_by_key"),
    _partial_index("feedback_by_action", "action", "action IS NOT NULL", unique=True),
    Index("feedback_by_event", "event"),
)
SNAPSHOT = Table(
    "snapshot",
    METADATA,
    Column("event", _Number, nullable=False),
    Column("version", _Number, nullable=False),
    Column("checksum", _Number, nullable=False),
    Column("content", LargeBinary, nullable=False),
)

TABLES = {table.name: table for table in (STUDY, GAMES, PARTS, EVENTS, ACTIONS, FEEDBACK)}
"""All but the snapshot, which is only a cache. The first column is the key, and the last a checksum of the others."""
FIRST_KEY = {"games": 1, "events": 1, "actions": 0, "feedback": 1}
"""Of the tables whose rows are numbered, with no gap."""
