"""The declared schema. A test holds the migrations to it."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    Index,
    Integer,
    MetaData,
    SmallInteger,
    Table,
    Text,
    TypeDecorator,
)

LIVE, BULK = 0, 1  # A job's priority: the lower goes first.


class Moment(TypeDecorator[datetime]):
    """A time in UTC, which SQLite would hand back without its zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.replace(tzinfo=UTC) if value and not value.tzinfo else value


# SQLite numbers rows by itself only in a column whose type is spelt INTEGER.
_NUMBER = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData()


def _document() -> Column[int]:
    # No foreign key: a document's row is never removed, and checking one would slow every bulk write.
    return Column("document", _NUMBER, primary_key=True, autoincrement=False)


documents = Table(
    "documents",
    metadata,
    Column("number", _NUMBER, primary_key=True),
    Column("id", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("digest", Text),  # Of title, text and language.
    Column("modified", Moment),  # The source's latest timestamp; once deleted, the time of that.
    Column("deleted", Boolean, nullable=False),
    Column("size", Integer, nullable=False),  # Characters.
    Column("language", Text),
    Column("title", Text, nullable=False),
    Column("text", Text, nullable=False),
    Index("documents_id", "id", unique=True),
)

labels = Table(
    "labels",
    metadata,
    _document(),
    Column("position", SmallInteger, primary_key=True),
    Column("phrase", Text, nullable=False),
)

# One row for each document that is not deleted, always about its current revision.
results = Table(
    "results",
    metadata,
    _document(),
    Column("state", Text, nullable=False),
    Column("reason", Text),
    Column("language", Text),
    Column("model", Text),
    Column("declared", JSON, nullable=False),
    Column("changed_at", Moment, nullable=False),
    Column("mode", Text),  # That the keyphrases were made in.
    Column("offered_model", Text),  # Its language's model at the time, also where the text gave that nothing to read.
)
has_failed = results.c.state == "failed"
Index("results_failed", results.c.changed_at, postgresql_where=has_failed, sqlite_where=has_failed)

keyphrases = Table(
    "keyphrases",
    metadata,
    _document(),
    Column("rank", SmallInteger, primary_key=True),
    Column("phrase", Text, nullable=False),
    Column("score", Double, nullable=False),
    Column("field", Text),  # These three are NULL for a label that is not in the text.
    Column("start", Integer),
    Column("end", Integer),
    sqlite_with_rowid=False,
)

# One row for each document that is `queued` or `scored`. Narrow, because it is rewritten all the time.
jobs = Table(
    "jobs",
    metadata,
    _document(),
    Column("stage", Text, nullable=False),
    Column("priority", SmallInteger, nullable=False),
    Column("queued_at", Moment, nullable=False),
    Column("size", Integer, nullable=False),
    Column("attempts", SmallInteger, nullable=False),
    Column("token", Text),
    Column("holder", Text),
    Column("leased_until", Moment),
)
job_order = (jobs.c.priority, jobs.c.queued_at, jobs.c.document)
job_waits, job_is_leased = jobs.c.token.is_(None), jobs.c.token.is_not(None)
Index("jobs_waiting", jobs.c.stage, *job_order, postgresql_where=job_waits, sqlite_where=job_waits)
Index("jobs_leased", jobs.c.token, postgresql_where=job_is_leased, sqlite_where=job_is_leased)

workers = Table(
    "workers",
    metadata,
    Column("holder", Text, primary_key=True),  # As in `jobs`.
    Column("role", Text, primary_key=True),
    Column("device", Text, nullable=False),
    Column("host", Text, nullable=False),
    Column("pid", Integer, nullable=False),
    Column("queues", JSON, nullable=False),
    Column("seen_at", Moment, nullable=False),
)

refusals = Table(
    "refusals",
    metadata,
    Column("number", _NUMBER, primary_key=True),
    Column("source", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("refused_at", Moment, nullable=False),
    Index("refusals_source", "source", unique=True),
)
