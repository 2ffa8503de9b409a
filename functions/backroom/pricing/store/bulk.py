"""Reading and writing many rows as one large value, which pg8000 handles far faster than many rows or parameters."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic_core import from_json, to_json

from backroom.backbone.stores import database as db

# The type to give `upsert` for a text column that holds JSON. Its values are sent joined by form feeds, without
# escaping, since JSON never contains a raw form feed.
JSON_TEXT = "JSON text"


def select_json(expression: str, rest: str, **values: object) -> list[Any]:
    """Run `SELECT expression rest`, where the expression gives JSON, and parse each row."""
    found: list[Any] = from_json(
        db.value(f"SELECT '[' || coalesce(string_agg({expression}, ','), '') || ']' {rest}", **values)
    )
    return found


def in_list(column: str, parameter: str) -> str:
    """SQL for `column IN parameter`. Pass the parameter through `json_list`."""
    return f"{column} = ANY(ARRAY(SELECT json_array_elements_text(:{parameter})))"


def json_list(values: Iterable[object]) -> str:
    return to_json(list(values)).decode()


def upsert(table: str, columns: Mapping[str, str], rows: Iterable[tuple[Any, ...]], when: str = "true") -> list[str]:
    """Insert rows, or update those for which the SQL condition `when` holds. Returns the keys that were written.

    `when` may use `old` and `excluded`. `columns` maps each column to its SQL type, or to `JSON_TEXT`. The first column
    is the key. Rows are locked in key order, so two writers cannot deadlock.
    """
    (key, *others), names = columns, ", ".join(columns)
    values, lists = {}, []
    for (name, kind), column in zip(columns.items(), zip(*sorted(rows), strict=True), strict=True):
        if kind == JSON_TEXT:
            values[name] = "".join(f"{text or ''}\f" for text in column)
            lists.append(f"string_to_table(:{name}, E'\\f', '')")
        else:
            values[name] = json_list(column)
            lists.append(f"json_array_elements_text(:{name})")
    casts = ", ".join(name if kind == JSON_TEXT else f"CAST({name} AS {kind})" for name, kind in columns.items())
    written: list[str] | None = db.value(
        f"""WITH written AS (
                INSERT INTO {table} AS old ({names})
                SELECT {casts} FROM ROWS FROM ({", ".join(lists)}) AS given ({names}) WHERE {key} IS NOT NULL
                ON CONFLICT ({key}) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in others)}
                WHERE {when} RETURNING {key}
            ) SELECT json_agg({key}) FROM written""",
        **values,
    )
    return written or []
