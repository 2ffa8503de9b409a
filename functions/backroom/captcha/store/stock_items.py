"""The items in stock. An item is a generated challenge, and its status goes from `making` to `ready` to `used`.

An item that was generated before the last renewal is stale. It is still served until a new one replaces it.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal

from backroom.backbone.models import Model
from backroom.backbone.stores import database as db
from backroom.captcha.rules.media import StockedType
from backroom.captcha.rules.solutions import Solution

# A language that no site lists is stocked once this many of its challenges of one type are solved in a day.
_DEMAND_PER_DAY = 20
_IN_POOL = "type = :type AND lang = :lang"
_IS_STALE = "made_at < (SELECT ran_at FROM captcha_chores WHERE name = 'renewal')"


@dataclass(frozen=True)
class Pool:
    """The part of the stock that has one type and one language."""

    type: StockedType
    lang: str

    @property
    def cache_key(self) -> str:
        return f"captcha:stock:{self.type}:{self.lang}"


class Item(Model):
    id: str
    prompt: str
    solution: Solution


def wanted_pools() -> list[Pool]:
    """The pools to keep filled: those of the live sites' languages, and of other languages that are in demand."""
    return db.records(
        Pool,
        """SELECT DISTINCT type, lang FROM captcha_sites, unnest(types) type, unnest(languages) lang
           WHERE mode = 'live' AND type <> 'work'
           UNION SELECT type, lang FROM captcha_demand
           WHERE EXISTS (SELECT FROM captcha_sites WHERE mode = 'live' AND type = ANY(types)) ORDER BY 1, 2""",
    )


def stocked_pools() -> list[Pool]:
    return db.records(Pool, "SELECT DISTINCT type, lang FROM captcha_stock WHERE status = 'ready'")


def record_demand() -> None:
    """Record which languages are in demand on sites that do not list them, so that they get stocked too.

    Only solved challenges count, since anyone can ask for a challenge in any language at no cost.
    """
    db.run(
        """INSERT INTO captcha_demand
           SELECT type, unlisted_lang FROM captcha_challenges
           WHERE unlisted_lang IS NOT NULL AND token_hash IS NOT NULL AND created_at > now() - interval '1 day'
           GROUP BY 1, 2 HAVING count(*) >= :least ORDER BY 1, 2
           ON CONFLICT (type, lang) DO UPDATE SET asked_at = now()""",
        least=_DEMAND_PER_DAY,
    )


def delete_old_demand() -> None:
    db.run("DELETE FROM captcha_demand WHERE asked_at < now() - interval '7 days'")


def ready_by_group(pool: Pool) -> dict[int, int]:
    sql = f"SELECT picture_group, count(*) FROM captcha_stock WHERE {_IN_POOL} AND status = 'ready' GROUP BY 1"
    return db.pairs(sql, **asdict(pool))


def fresh_by_group(pool: Pool) -> dict[int, int]:
    """Maps each background group to its number of items that are being generated, or are ready and not stale."""
    sql = f"""SELECT picture_group, count(*) FROM captcha_stock
              WHERE {_IN_POOL} AND (status = 'making' OR status = 'ready' AND NOT {_IS_STALE}) GROUP BY 1"""
    return db.pairs(sql, **asdict(pool))


def ready_ids(pool: Pool) -> list[str]:
    return db.column(f"SELECT id FROM captcha_stock WHERE {_IN_POOL} AND status = 'ready'", **asdict(pool))


def busy_producers() -> int:
    """How many producers are at work. Each has reserved one batch, whose items share one `made_at`."""
    return int(db.value("SELECT count(DISTINCT made_at) FROM captcha_stock WHERE status = 'making'"))


def reserve(pool: Pool, groups_by_id: dict[str, int]) -> None:
    db.run(
        """INSERT INTO captcha_stock (id, picture_group, type, lang)
           SELECT *, :type, :lang FROM unnest(CAST(:ids AS text[]), CAST(:groups AS int[]))""",
        ids=list(groups_by_id),
        groups=list(groups_by_id.values()),
        **asdict(pool),
    )


def complete(items: Sequence[Item], status: Literal["ready", "used"]) -> list[str]:
    """Fill in reserved items. Returns the ids of those whose reservation has not been cancelled meanwhile."""
    return db.column(
        """UPDATE captcha_stock SET status = :status, prompt = item.prompt, solution = item.solution, changed_at = now()
           FROM jsonb_to_recordset(:items) AS item(id text, prompt text, solution jsonb)
           WHERE captcha_stock.id = item.id AND status = 'making' RETURNING item.id""",
        items=json.dumps([item.model_dump(exclude_defaults=True) for item in items]),
        status=status,
    )


def cancel_reservations(item_ids: Sequence[str] = ()) -> None:
    """Cancel these items' reservations, and any reservation so old that its producer must have died."""
    sql = """UPDATE captcha_stock SET status = 'used', changed_at = now()
             WHERE status = 'making' AND (id = ANY(:ids) OR changed_at < now() - interval '90 seconds')"""
    db.run(sql, ids=list(item_ids))


def retire_surplus(pool: Pool, targets: Sequence[int]) -> list[str]:
    """Mark as used the items that each background group has beyond its target, oldest first. Returns their ids."""
    return db.column(
        f"""UPDATE captcha_stock SET status = 'used', changed_at = now() WHERE status = 'ready' AND id IN (
                SELECT id FROM (SELECT id, picture_group,
                                       row_number() OVER (PARTITION BY picture_group ORDER BY made_at DESC)
                                FROM captcha_stock WHERE {_IN_POOL} AND status = 'ready') ranked
                WHERE row_number > (CAST(:targets AS int[]))[picture_group + 1]) RETURNING id""",
        targets=list(targets),
        **asdict(pool),
    )


def take(item_id: str) -> Item | None:
    """Mark a ready item as used. Only one caller gets it."""
    return db.record(Item, db.Prepared(_take_sql(":id")), id=item_id)


def take_any(pool: Pool) -> Item | None:
    any_id = f"(SELECT id FROM captcha_stock WHERE {_IN_POOL} AND status = 'ready' LIMIT 1 FOR UPDATE SKIP LOCKED)"
    return db.record(Item, _take_sql(any_id), **asdict(pool))


def _take_sql(id_expression: str) -> str:
    return f"""UPDATE captcha_stock SET status = 'used', changed_at = now()
               WHERE id = {id_expression} AND status = 'ready' RETURNING id, prompt, solution"""


def deletable() -> dict[str, StockedType]:
    """Maps id to type for the items that were used so long ago that no visitor still needs their media."""
    return db.pairs(
        """SELECT id, type FROM captcha_stock
           WHERE status = 'used' AND changed_at < now() - interval '5 minutes' LIMIT 3000"""
    )


def delete(item_ids: Sequence[str]) -> None:
    db.run("DELETE FROM captcha_stock WHERE id = ANY(:ids)", ids=list(item_ids))
