from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect

from keyx.errors import Unavailable
from keyx.store import schema
from keyx.store.database import Database
from keyx.store.tables import metadata

from .harness import Site, document


def layout(connection):
    """What Alembic's comparison leaves out: the order of columns, which bulk writes rely on, keys and predicates."""
    inspector = inspect(connection)
    return {
        name: (
            [column["name"] for column in inspector.get_columns(name)],
            inspector.get_pk_constraint(name)["constrained_columns"],
            [(i["name"], [str(v) for v in i.get("dialect_options", {}).values()]) for i in inspector.get_indexes(name)],
        )
        for name in metadata.tables
    }


def test_the_migrations_build_the_declared_schema(site):
    with site.database.write() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": schema.VERSION_TABLE})
        # SQLite has no index of search terms.
        lacking = [] if connection.dialect.name == "postgresql" else ["documents_terms", "findings_terms"]
        assert sorted(difference[1].name for difference in compare_metadata(context, metadata)) == lacking
        assert ScriptDirectory.from_config(schema.alembic_config(connection)).get_heads() == [schema.VERSION]
        columns = [column["name"] for column in inspect(connection).get_columns("current_keyphrases")]
        assert columns == ["document_id", "rank", "phrase", "score", "language", "model"]
        migrated = layout(connection)
        connection.exec_driver_sql("DROP VIEW current_keyphrases")
        metadata.drop_all(connection)
        metadata.create_all(connection)
        assert layout(connection) == migrated


@pytest.mark.parametrize("dialect", ["sqlite", "postgresql"])
def test_of_several_upgrades_at_once_one_does_the_work(dialect, postgres, tmp_path):
    with closing(Site(tmp_path, postgres.new_database() if dialect == "postgresql" else "")) as site:
        with ThreadPoolExecutor(3) as pool:
            runs = list(pool.map(lambda _: site.run("db", "upgrade"), range(3)))
        assert [run.returncode for run in runs] == [0, 0, 0]
        assert sum("is now up to date" in run.stderr for run in runs) == 1


def test_a_newer_schema_is_refused(site):
    site.sql("UPDATE keyx_version SET version_num = '9999'")
    with closing(Database(site.settings)) as database, pytest.raises(Unavailable, match="upgrade keyx"):
        database.check()


def test_only_encodings_that_hold_any_text_are_accepted(postgres, tmp_path):
    with closing(Site(tmp_path, postgres.new_database("LATIN1"))) as site, pytest.raises(Unavailable, match="UTF8"):
        site.database.upgrade()
    with closing(Site(tmp_path, postgres.new_database("SQL_ASCII"))) as site:
        site.database.upgrade()
        site.client.submit([document("año 日本")])
        assert site.client.get("año 日本").state == "queued"
