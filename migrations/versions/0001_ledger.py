"""Documents, labels, results, jobs, workers, refusals and the view `current_keyphrases`."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

NUMBER = sa.BigInteger().with_variant(sa.Integer, "sqlite")
MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "documents",
        sa.Column("number", NUMBER, primary_key=True),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("digest", sa.Text),
        sa.Column("modified", MOMENT),
        sa.Column("deleted", sa.Boolean, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("language", sa.Text),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
    )
    op.create_index("documents_id", "documents", ["id"], unique=True)
    op.create_table(
        "labels",
        _document(),
        sa.Column("position", sa.SmallInteger, primary_key=True),
        sa.Column("phrase", sa.Text, nullable=False),
    )
    op.create_table(
        "results",
        _document(),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("language", sa.Text),
        sa.Column("model", sa.Text),
        sa.Column("declared", sa.JSON, nullable=False),
        sa.Column("changed_at", MOMENT, nullable=False),
        sa.Column("mode", sa.Text),
        sa.Column("offered_model", sa.Text),
    )
    _partial_index("results_failed", "results", ["changed_at"], "state = 'failed'")
    op.create_table(
        "keyphrases",
        _document(),
        sa.Column("rank", sa.SmallInteger, primary_key=True),
        sa.Column("phrase", sa.Text, nullable=False),
        sa.Column("score", sa.Double, nullable=False),
        sa.Column("field", sa.Text),
        sa.Column("start", sa.Integer),
        sa.Column("end", sa.Integer),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "jobs",
        _document(),
        sa.Column("stage", sa.Text, nullable=False),
        sa.Column("priority", sa.SmallInteger, nullable=False),
        sa.Column("queued_at", MOMENT, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("attempts", sa.SmallInteger, nullable=False),
        sa.Column("token", sa.Text),
        sa.Column("holder", sa.Text),
        sa.Column("leased_until", MOMENT),
    )
    _partial_index("jobs_waiting", "jobs", ["stage", "priority", "queued_at", "document"], "token IS NULL")
    _partial_index("jobs_leased", "jobs", ["token"], "token IS NOT NULL")
    op.create_table(
        "workers",
        sa.Column("holder", sa.Text, primary_key=True),
        sa.Column("role", sa.Text, primary_key=True),
        sa.Column("device", sa.Text, nullable=False),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("pid", sa.Integer, nullable=False),
        sa.Column("queues", sa.JSON, nullable=False),
        sa.Column("seen_at", MOMENT, nullable=False),
    )
    op.create_table(
        "refusals",
        sa.Column("number", NUMBER, primary_key=True),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("refused_at", MOMENT, nullable=False),
    )
    op.create_index("refusals_source", "refusals", ["source"], unique=True)
    op.execute(
        """
        CREATE VIEW current_keyphrases AS
        SELECT d.id AS document_id, k.rank, k.phrase, k.score, r.language, r.model
        FROM documents d
        JOIN results r ON r.document = d.number
        JOIN keyphrases k ON k.document = d.number
        """
    )


def _document() -> sa.Column[int]:
    return sa.Column("document", NUMBER, primary_key=True, autoincrement=False)


def _partial_index(name: str, table: str, columns: list[str], where: str) -> None:
    op.create_index(name, table, columns, postgresql_where=sa.text(where), sqlite_where=sa.text(where))
