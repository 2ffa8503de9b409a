"""Moving many rows at once. pg8000 takes far longer over many rows or parameters than over one large value."""

from collections.abc import Iterable, Sequence
from typing import Any

from pydantic_core import from_json, to_json

from backroom.backbone import database as db


def gather(expression: str, rest: str, **values: object) -> list[Any]:
    """`SELECT expression rest`, where the expression gives JSON."""
    found: list[Any] = from_json(
        db.value(f"SELECT '[' || coalesce(string_agg({expression}, ','), '') || ']' {rest}", **values)
    )
    return found


def among(column: str, parameter: str) -> str:
    """SQL for a column being in a list that is passed by `listed`."""
    return f"{column} = ANY(ARRAY(SELECT json_array_elements_text(:{parameter})))"


def listed(values: Iterable[object]) -> str:
    return to_json(list(values)).decode()


def upsert(table: str, columns: Sequence[str], rows: Iterable[Sequence[object]], when: str = "true") -> list[str]:
    """Insert, or update `when` that holds of `old` and `excluded`. Returns the keys that were written.

    The first column is the key. Rows are locked in its order, so that two writers cannot deadlock.
    """
    names, key = ", ".join(columns), columns[0]
    with db.transaction():
        db.run(f"CREATE TEMPORARY TABLE IF NOT EXISTS new_{table} (LIKE {table}) WITH (toast_tuple_target = 8160)")
        db.copy(f"new_{table} ({names})", rows)
        written = db.value(
            f"""WITH written AS (
                    INSERT INTO {table} AS old ({names}) SELECT {names} FROM new_{table} ORDER BY {key}
                    ON CONFLICT ({key}) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in columns[1:])}
                    WHERE {when} RETURNING {key}
                ) SELECT json_agg({key}) FROM written"""
        )
        db.run(f"TRUNCATE new_{table}")
    return written or []
