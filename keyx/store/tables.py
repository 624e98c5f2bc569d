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
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    TypeDecorator,
)
from sqlalchemy.dialects.postgresql import TSVECTOR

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
_TERMS = Text().with_variant(TSVECTOR, "postgresql")  # See `terms`.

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
    Column("digest", Text),  # Of title, text, language and note.
    Column("modified", Moment),  # The source's latest timestamp; once deleted, the time of that.
    Column("deleted", Boolean, nullable=False),
    Column("size", Integer, nullable=False),  # Characters.
    Column("language", Text),
    Column("note", Text),
    Column("title_words", _TERMS, nullable=False),
    Column("title", Text, nullable=False),
    Column("text", Text, nullable=False),
    Index("documents_id", "id", unique=True),
    Index("documents_terms", "title_words", postgresql_using="gin").ddl_if(dialect="postgresql"),
)

# The `keyphrases` that a document came with.
labels = Table(
    "labels",
    metadata,
    _document(),
    Column("position", SmallInteger, primary_key=True),
    Column("phrase", Text, nullable=False),
)

# What curators did, with each phrase as they spelt it.
decisions = Table(
    "decisions",
    metadata,
    Column("number", _NUMBER, primary_key=True),
    Column("document", _NUMBER, nullable=False),
    Column("action", Text, nullable=False),
    Column("phrase", Text),
    Column("replacement", Text),
    Column("origin", Text, nullable=False),
    Column("curator", Text),
    Column("at", Moment, nullable=False),
    Index("decisions_document", "document"),
    sqlite_autoincrement=True,  # Or an undo that is sent twice could take a later decision.
)

blocks = Table(
    "blocks",
    metadata,
    Column("phrase", Text, primary_key=True),
    Column("curator", Text),
    Column("at", Moment, nullable=False),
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
    Column("place", SmallInteger, primary_key=True),  # The model's order, from 1. Curators' phrases are below that.
    Column("rank", SmallInteger),  # Among those that users see. NULL: judged by a curator, or blocked.
    Column("phrase", Text, nullable=False),
    Column("score", Double, nullable=False),
    Column("field", Text),  # These three are NULL for a label that is not in the text.
    Column("start", Integer),
    Column("end", Integer),
    sqlite_with_rowid=False,
)

# How curators find documents. Apart from `results`, which stays narrow enough to count.
findings = Table(
    "findings",
    metadata,
    _document(),
    Column("language", Text),
    Column("doubt", Double),  # NULL: there is nothing to review.
    Column("phrase_keys", _TERMS, nullable=False),
    Index("findings_terms", "phrase_keys", postgresql_using="gin").ddl_if(dialect="postgresql"),
)
is_doubted = findings.c.doubt.is_not(None)
Index("findings_doubt", *findings.c["language", "doubt"], postgresql_where=is_doubted, sqlite_where=is_doubted)

# The latest change to each document's result.
changes = Table(
    "changes",
    metadata,
    _document(),
    Column("position", BigInteger),  # In the feed. NULL until a reader of the feed has numbered it.
    Column("at", Moment, nullable=False),
    Index("changes_position", "position"),
)
feed = Table("feed", metadata, Column("length", BigInteger, nullable=False))  # One row: the last position given.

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

# The batches committed lately, for rates and latencies.
batches = Table(
    "batches",
    metadata,
    Column("at", Moment, nullable=False),
    Column("stage", Text, nullable=False),
    Column("priority", SmallInteger, nullable=False),
    Column("documents", Integer, nullable=False),
    Column("latency", Double, nullable=False),  # Seconds since its oldest document was queued.
    Index("batches_at", "at"),
)

# Work on many documents that a new block or model calls for, and how far it has got.
passes = Table(
    "passes",
    metadata,
    Column("number", _NUMBER, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("model", Text),
    Column("reached", _NUMBER, nullable=False),
)

models = Table(
    "models",
    metadata,
    Column("number", _NUMBER, primary_key=True),
    Column("name", Text, nullable=False),
    Column("language", Text, nullable=False),
    Column("verdict", Text, nullable=False),  # promoted, rejected or imported
    Column("parent", Text),  # The model that it was refitted from, and compared with.
    Column("created_at", Moment, nullable=False),
    Column("figures", JSON, nullable=False),
    Column("manifest", JSON, nullable=False),
    Column("card", Text, nullable=False),
    Index("models_name", "name", unique=True),
)

# By checksum, so that a refit shares what it did not change with its parent.
model_files = Table(
    "model_files",
    metadata,
    Column("checksum", Text, primary_key=True),
    Column("piece", Integer, primary_key=True, autoincrement=False),
    Column("content", LargeBinary, nullable=False),
)

# Only ever added to. A language's last row names the model that serves it.
activations = Table(
    "activations",
    metadata,
    Column("number", _NUMBER, primary_key=True),
    Column("language", Text, nullable=False),
    Column("model", Text),  # NULL: the starter.
    Column("cause", Text, nullable=False),  # promotion, activation or rollback
    Column("fallback", _NUMBER),  # The row that a rollback returns to. 0: the starter. NULL: there is none.
    Column("at", Moment, nullable=False),
)

# What each language's last refit saw: a hash for each labelled document.
refitted = Table(
    "refitted",
    metadata,
    Column("language", Text, primary_key=True),
    Column("fingerprints", LargeBinary, nullable=False),
)

# Refits and harvests. Each kind has at most one that is not finished.
runs = Table(
    "runs",
    metadata,
    Column("number", _NUMBER, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("options", JSON, nullable=False),
    Column("queued_at", Moment, nullable=False),
    Column("attempts", SmallInteger, nullable=False),
    Column("token", Text),
    Column("holder", Text),
    Column("leased_until", Moment),
    Column("finished_at", Moment),
    Column("failure", Text),
    Column("progress", JSON, nullable=False),
    Column("outcomes", JSON, nullable=False),
    sqlite_autoincrement=True,
)
run_is_open = runs.c.finished_at.is_(None)
Index("runs_open", runs.c.kind, unique=True, postgresql_where=run_is_open, sqlite_where=run_is_open)

schedules = Table(
    "schedules",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("fired_at", Moment, nullable=False),
)

harvests = Table(
    "harvests",
    metadata,
    Column("source", Text, primary_key=True),
    Column("state", JSON, nullable=False),
    Column("changed_at", Moment, nullable=False),
)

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
