"""Writing many rows at once: the one place where the SQL differs by dialect."""

import io
from collections.abc import Callable, Collection, Sequence
from typing import Any

from sqlalchemy import JSON, Column, ColumnElement, Connection, Dialect, Insert, Table, Text, bindparam, delete
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.types import UserDefinedType

from keyx.store.engines import to_json


def among(column: ColumnElement[int], numbers: Collection[int]) -> ColumnElement[bool]:
    """`IN`, with the numbers written out: binding each of a batch's costs more than the database's work on it."""
    return column.bool_op("IN")(bindparam(None, numbers, _Numbers(), literal_execute=True))


class _Numbers(UserDefinedType[Collection[int]]):
    cache_ok = True

    def literal_processor(self, dialect: Dialect) -> Any:
        return lambda numbers: f"({','.join([f'{number:d}' for number in numbers]) or 'NULL'})"


def remove(connection: Connection, numbers: Collection[int], *tables: Table) -> None:
    """Delete these documents' rows from each table."""
    for table in tables if numbers else ():
        connection.execute(delete(table).where(among(table.c.document, numbers)))


def append(connection: Connection, table: Table, rows: Sequence[Sequence[Any]]) -> None:
    """Insert rows that list every column in the table's order, by the driver's fastest way."""
    if not rows:
        return
    quote = connection.dialect.identifier_preparer.quote
    target = f"{table.name} ({', '.join(quote(column.name) for column in table.columns)})"
    columns = zip(table.columns, zip(*rows, strict=True), strict=True)
    if connection.dialect.name == "postgresql":
        cells = [_copy_cells(column, values) for column, values in columns]
        lines = "\n".join(map(",".join, zip(*cells, strict=True)))
        with connection.connection.cursor() as cursor:  # type: ignore[attr-defined]
            cursor.copy_expert(f"COPY {target} FROM STDIN (FORMAT csv)", io.BytesIO(lines.encode()), 1 << 16)
    else:
        cells = [_bound_cells(connection, column, values) for column, values in columns]
        marks = ", ".join("?" * len(cells))
        connection.exec_driver_sql(f"INSERT INTO {target} VALUES ({marks})", list(zip(*cells, strict=True)))


def insert_if_absent(connection: Connection, table: Table) -> Insert:
    """An INSERT that passes over rows whose unique key is taken."""
    if connection.dialect.name == "postgresql":
        return postgresql.insert(table).on_conflict_do_nothing()
    return sqlite.insert(table).on_conflict_do_nothing()


def _copy_cells(column: Column[Any], values: Sequence[Any]) -> Sequence[Any]:
    # In COPY's CSV an empty cell is NULL, and quotes make any text literal.
    if isinstance(column.type, JSON):
        values = list(map(to_json, values))
    if isinstance(column.type, JSON | Text):
        return ["" if value is None else '"' + value.replace('"', '""') + '"' for value in values]
    return ["" if value is None else str(value) for value in values]


def _bound_cells(connection: Connection, column: Column[Any], values: Sequence[Any]) -> Sequence[Any]:
    dialect = connection.dialect
    convert: Callable[[Any], Any] | None = column.type.dialect_impl(dialect).bind_processor(dialect)
    return list(map(convert, values)) if convert else values
