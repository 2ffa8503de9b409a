"""What lets a small change go before an older one without changing the outcome.

Its patches are kept, each with the record as it was. The older change is then laid over that, and they over it.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pydantic_core import to_json

from backroom.backbone.stores import database as db
from backroom.pricing.rules.records import Fields
from backroom.pricing.store import bulk, changes
from backroom.pricing.store.catalogue import StoredRecord


class Overtaker(NamedTuple):
    position: int  # of its change
    key: str
    patch: Fields
    before: StoredRecord


def note(name: str, overtakers: Iterable[Overtaker]) -> None:
    rows = [(each.position, name, each.key, not each.before.deleted, _entry(each)) for each in overtakers]
    db.copy("pricing_overtakers (change_position, list, key, was_live, entry)", rows)


def _entry(overtaker: Overtaker) -> str:
    return to_json(overtaker._asdict() | {"before": overtaker.before._asdict()}).decode()


def newer(position: int, name: str, keys: Sequence[str]) -> list[Overtaker]:
    """The patches to these records that were accepted after this change and applied before it, in order."""
    if not db.value("SELECT true FROM pricing_overtakers WHERE change_position > :after LIMIT 1", after=position):
        return []
    found = f"FROM (SELECT entry FROM pricing_overtakers WHERE {_NEWER} ORDER BY change_position, position) newer"
    entries = bulk.select_json("entry", found, after=position, list=name, keys=bulk.json_list(keys))
    return [Overtaker(**entry | {"before": StoredRecord(**entry["before"])}) for entry in entries]


def renew(position: int, name: str, overtakers: Sequence[Overtaker]) -> None:
    """They have been laid again, over other records than at first."""
    keys = bulk.json_list(each.key for each in overtakers)
    db.run(f"DELETE FROM pricing_overtakers WHERE {_NEWER}", after=position, list=name, keys=keys)
    note(name, overtakers)


def forget_settled() -> None:
    oldest = changes.oldest_unapplied()
    db.run(
        "DELETE FROM pricing_overtakers WHERE change_position < :oldest", oldest=oldest.position if oldest else 2**62
    )


_NEWER = f"change_position > :after AND list = :list AND {bulk.in_list('key', 'keys')}"
