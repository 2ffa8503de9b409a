"""The SQL of the stock. An item is `making`, `ready` or `used`; one made before the last renewal is stale."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from backroom.backbone.stores import database as db
from backroom.captcha.api.models import Type
from backroom.captcha.rules.solutions import Solution

_DEMAND_PER_DAY = 20  # solved challenges of one type, in a language that their site does not list
_ON = "type = :type AND lang = :lang"
_STALE = "made_at < (SELECT ran_at FROM captcha_chores WHERE name = 'renewal')"


@dataclass(frozen=True)
class Pool:
    type: Type
    lang: str

    @property
    def cache_key(self) -> str:
        return f"captcha:stock:{self.type}:{self.lang}"


def in_use() -> list[Pool]:
    """Those of the live sites' languages, and of the others that are in demand."""
    found = db.rows(
        """SELECT DISTINCT type, lang FROM captcha_sites, unnest(types) type, unnest(languages) lang
           WHERE mode = 'live' AND type <> 'work'
           UNION SELECT type, lang FROM captcha_demand
           WHERE EXISTS (SELECT FROM captcha_sites WHERE mode = 'live' AND type = ANY(types)) ORDER BY 1, 2"""
    )
    return [Pool(*each) for each in found]


def note_demand() -> None:
    """Only solved challenges count, since anyone can ask for one in any language at no cost."""
    db.run(
        """INSERT INTO captcha_demand
           SELECT type, unlisted_lang FROM captcha_challenges
           WHERE unlisted_lang IS NOT NULL AND token_hash IS NOT NULL AND created_at > now() - interval '1 day'
           GROUP BY 1, 2 HAVING count(*) >= :least ORDER BY 1, 2
           ON CONFLICT (type, lang) DO UPDATE SET asked_at = now()""",
        least=_DEMAND_PER_DAY,
    )


def ready(shelf: Pool) -> dict[int, int]:
    return db.pairs(
        f"SELECT picture_group, count(*) FROM captcha_stock WHERE {_ON} AND status = 'ready' GROUP BY 1",
        **asdict(shelf),
    )


def fresh(shelf: Pool) -> dict[int, int]:
    """By group, those that are being made or need no renewal."""
    sql = f"""SELECT picture_group, count(*) FROM captcha_stock
              WHERE {_ON} AND (status = 'making' OR status = 'ready' AND NOT {_STALE}) GROUP BY 1"""
    return db.pairs(sql, **asdict(shelf))


def reserve(shelf: Pool, groups: dict[str, int]) -> None:
    db.run(
        """INSERT INTO captcha_stock (id, picture_group, type, lang)
           SELECT *, :type, :lang FROM unnest(CAST(:ids AS text[]), CAST(:groups AS int[]))""",
        ids=list(groups),
        groups=list(groups.values()),
        **asdict(shelf),
    )


def shelve(item_id: str, prompt: str, solution: Solution, status: str) -> bool:
    sql = """UPDATE captcha_stock SET status = :status, prompt = :prompt, solution = :solution, changed_at = now()
             WHERE id = :id AND status = 'making' RETURNING true"""
    return bool(db.value(sql, id=item_id, prompt=prompt, solution=solution, status=status))


def trim(shelf: Pool, targets: Sequence[int]) -> list[str]:
    """Retire what each group has beyond its target, the oldest first."""
    return db.column(
        f"""UPDATE captcha_stock SET status = 'used', changed_at = now() WHERE status = 'ready' AND id IN (
                SELECT id FROM (SELECT id, picture_group,
                                       row_number() OVER (PARTITION BY picture_group ORDER BY made_at DESC)
                                FROM captcha_stock WHERE {_ON} AND status = 'ready') ranked
                WHERE row_number > (CAST(:targets AS int[]))[picture_group + 1]) RETURNING id""",
        targets=list(targets),
        **asdict(shelf),
    )


def stocked() -> list[Pool]:
    return [Pool(*each) for each in db.rows("SELECT DISTINCT type, lang FROM captcha_stock WHERE status = 'ready'")]


def ready_ids(shelf: Pool) -> list[str]:
    return db.column(f"SELECT id FROM captcha_stock WHERE {_ON} AND status = 'ready'", **asdict(shelf))


def take(item_id: str) -> db.Row | None:
    return _take(":id", id=item_id)


def take_any(shelf: Pool) -> db.Row | None:
    return _take(
        f"(SELECT id FROM captcha_stock WHERE {_ON} AND status = 'ready' LIMIT 1 FOR UPDATE SKIP LOCKED)",
        **asdict(shelf),
    )


def _take(which: str, **values: str) -> db.Row | None:
    sql = f"""UPDATE captcha_stock SET status = 'used', changed_at = now()
              WHERE id = {which} AND status = 'ready' RETURNING id, prompt, solution"""
    return db.row(sql, **values)


def give_up(item_ids: Sequence[str] = ()) -> int:
    """On these, and on those whose producer has died."""
    sql = """UPDATE captcha_stock SET status = 'used', changed_at = now()
             WHERE status = 'making' AND (id = ANY(:ids) OR changed_at < now() - interval '90 seconds') RETURNING id"""
    return len(db.column(sql, ids=list(item_ids)))


def spent() -> dict[str, str]:
    """The type of each item whose challenge is long over."""
    return db.pairs(
        """SELECT id, type FROM captcha_stock
           WHERE status = 'used' AND changed_at < now() - interval '5 minutes' LIMIT 3000"""
    )


def delete(item_ids: Sequence[str]) -> None:
    db.run("DELETE FROM captcha_stock WHERE id = ANY(:ids)", ids=list(item_ids))


def forget_demand() -> None:
    db.run("DELETE FROM captcha_demand WHERE asked_at < now() - interval '7 days'")


def producers() -> int:
    return int(db.value("SELECT count(DISTINCT made_at) FROM captcha_stock WHERE status = 'making'"))
