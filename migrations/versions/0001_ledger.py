"""The ledger, curators' decisions, models, and the view `current_keyphrases`."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import TSVECTOR

revision = "0001"
down_revision = None

NUMBER = sa.BigInteger().with_variant(sa.Integer, "sqlite")
MOMENT = sa.DateTime(timezone=True)
TERMS = sa.Text().with_variant(TSVECTOR, "postgresql")


def upgrade() -> None:
    _documents_and_results()
    _curation()
    _work()
    _models()


def _documents_and_results() -> None:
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
        sa.Column("note", sa.Text),
        sa.Column("title_words", TERMS, nullable=False),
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
        sa.Column("place", sa.SmallInteger, primary_key=True),
        sa.Column("rank", sa.SmallInteger),
        sa.Column("phrase", sa.Text, nullable=False),
        sa.Column("score", sa.Double, nullable=False),
        sa.Column("field", sa.Text),
        sa.Column("start", sa.Integer),
        sa.Column("end", sa.Integer),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "changes", _document(), sa.Column("position", sa.BigInteger), sa.Column("at", MOMENT, nullable=False)
    )
    op.create_index("changes_position", "changes", ["position"])
    op.bulk_insert(op.create_table("feed", sa.Column("length", sa.BigInteger, nullable=False)), [{"length": 0}])
    op.execute(
        """
        CREATE VIEW current_keyphrases AS
        SELECT d.id AS document_id, k.rank, k.phrase, k.score, r.language, r.model
        FROM documents d
        JOIN results r ON r.document = d.number
        JOIN keyphrases k ON k.document = d.number
        WHERE k.rank IS NOT NULL
        """
    )


def _curation() -> None:
    op.create_table(
        "decisions",
        sa.Column("number", NUMBER, primary_key=True),
        sa.Column("document", NUMBER, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("phrase", sa.Text),
        sa.Column("replacement", sa.Text),
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("curator", sa.Text),
        sa.Column("at", MOMENT, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("decisions_document", "decisions", ["document"])
    op.create_table(
        "blocks",
        sa.Column("phrase", sa.Text, primary_key=True),
        sa.Column("curator", sa.Text),
        sa.Column("at", MOMENT, nullable=False),
    )
    op.create_table(
        "findings",
        _document(),
        sa.Column("language", sa.Text),
        sa.Column("doubt", sa.Double),
        sa.Column("phrase_keys", TERMS, nullable=False),
    )
    _partial_index("findings_doubt", "findings", ["language", "doubt"], "doubt IS NOT NULL")
    if op.get_context().dialect.name == "postgresql":
        op.create_index("documents_terms", "documents", ["title_words"], postgresql_using="gin")
        op.create_index("findings_terms", "findings", ["phrase_keys"], postgresql_using="gin")


def _work() -> None:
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
    op.create_table(
        "batches",
        sa.Column("at", MOMENT, nullable=False),
        sa.Column("stage", sa.Text, nullable=False),
        sa.Column("priority", sa.SmallInteger, nullable=False),
        sa.Column("documents", sa.Integer, nullable=False),
        sa.Column("latency", sa.Double, nullable=False),
    )
    op.create_index("batches_at", "batches", ["at"])
    op.create_table(
        "passes",
        sa.Column("number", NUMBER, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("model", sa.Text),
        sa.Column("reached", NUMBER, nullable=False),
    )
    op.create_table(
        "runs",
        sa.Column("number", NUMBER, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("options", sa.JSON, nullable=False),
        sa.Column("queued_at", MOMENT, nullable=False),
        sa.Column("attempts", sa.SmallInteger, nullable=False),
        sa.Column("token", sa.Text),
        sa.Column("holder", sa.Text),
        sa.Column("leased_until", MOMENT),
        sa.Column("finished_at", MOMENT),
        sa.Column("failure", sa.Text),
        sa.Column("progress", sa.JSON, nullable=False),
        sa.Column("outcomes", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    _partial_index("runs_open", "runs", ["kind"], "finished_at IS NULL", unique=True)
    op.create_table(
        "schedules", sa.Column("kind", sa.Text, primary_key=True), sa.Column("fired_at", MOMENT, nullable=False)
    )
    op.create_table(
        "harvests",
        sa.Column("source", sa.Text, primary_key=True),
        sa.Column("state", sa.JSON, nullable=False),
        sa.Column("changed_at", MOMENT, nullable=False),
    )


def _models() -> None:
    op.create_table(
        "models",
        sa.Column("number", NUMBER, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("language", sa.Text, nullable=False),
        sa.Column("verdict", sa.Text, nullable=False),
        sa.Column("parent", sa.Text),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("figures", sa.JSON, nullable=False),
        sa.Column("manifest", sa.JSON, nullable=False),
        sa.Column("card", sa.Text, nullable=False),
    )
    op.create_index("models_name", "models", ["name"], unique=True)
    op.create_table(
        "model_files",
        sa.Column("checksum", sa.Text, primary_key=True),
        sa.Column("piece", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "activations",
        sa.Column("number", NUMBER, primary_key=True),
        sa.Column("language", sa.Text, nullable=False),
        sa.Column("model", sa.Text),
        sa.Column("cause", sa.Text, nullable=False),
        sa.Column("fallback", NUMBER),
        sa.Column("at", MOMENT, nullable=False),
    )
    op.create_table(
        "refitted",
        sa.Column("language", sa.Text, primary_key=True),
        sa.Column("fingerprints", sa.LargeBinary, nullable=False),
    )


def _document() -> sa.Column[int]:
    return sa.Column("document", NUMBER, primary_key=True, autoincrement=False)


def _partial_index(name: str, table: str, columns: list[str], where: str, *, unique: bool = False) -> None:
    op.create_index(name, table, columns, unique=unique, postgresql_where=sa.text(where), sqlite_where=sa.text(where))
