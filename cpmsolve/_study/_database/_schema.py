"""The tables. Users keep studies for good: any change here needs a new FORMAT, a migration, and a test of both."""

from typing import Any

from sqlalchemy import BigInteger, Column, Integer, LargeBinary, MetaData, Table, Text

METADATA = MetaData()
_NUMBER = BigInteger().with_variant(Integer, "sqlite")  # only an INTEGER key is SQLite's own row number


def _table(name: str, columns: str, added: str = "") -> Table:
    """A column is text, or a number if marked #. The mark * makes it the key, and ? lets it be NULL."""
    made: list[Column[Any]] = [
        Column(
            column.strip("#*?"),
            _NUMBER if "#" in column else Text,
            primary_key="*" in column,
            nullable="?" in column,
            autoincrement=False,
            info={"since": since},
        )
        for since, listed in ((1, columns), (2, f"{added} #crc?"))
        for column in listed.split()
    ]
    return Table(name, METADATA, *made)


# The second list has the columns that format 2 added. Each row also has a checksum, `crc`.
TABLES = {
    table.name: table
    for table in (
        _table("study", "uid seed"),
        _table(
            "games",
            "#version* learner options labels bounds oracle? feedback? probes? observers? departed",
            "details?",
        ),
        _table("parts", "", "digest* content"),
        _table("events", "#number* time kind #action? detail?"),
        _table(
            "actions",
            "#id* key? #game state #asked #closed? unavailable? solution outcomes coefficients? #exploring "
            "#observer? predicted",
            "pin? previous? paid? step_game? step_outcomes?",
        ),
        _table(
            "feedback",
            "#record* #event #game #action? outcomes coefficients? y predicted? source? identity? #retracted?",
            "counts? ran? dated? step_outcomes?",
        ),
    )
}
SNAPSHOT = Table(
    "snapshot",
    METADATA,
    Column("event", _NUMBER, nullable=False),
    Column("code", Text, nullable=False),
    Column("checksum", _NUMBER, nullable=False),
    Column("state", Text, nullable=False),
    Column("arrays", LargeBinary, nullable=False),
)
INDEXES = (
    "CREATE INDEX pending_actions ON actions (id) WHERE state = 'pending'",
    "CREATE UNIQUE INDEX feedback_by_action ON feedback (action) WHERE action IS NOT NULL",
)
COLUMNS = {
    (name, version): [column for column in table.columns if column.info["since"] <= version]
    for name, table in TABLES.items()
    for version in (1, 2)
}
