"""Patches of small changes that were applied ahead of an older, large change.

Changes must take effect in the order of acceptance, but one price should not wait minutes for an import. So a small
change is applied at once, and each of its patches is kept here with the record as it was before. When the older
change reaches that record, it starts from that earlier state, and the kept patches are applied again on top. The
result is the same as if the small change had waited.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pydantic_core import to_json

from backroom.backbone.stores import database as db
from backroom.pricing.rules.inputs.records import Fields
from backroom.pricing.store import bulk
from backroom.pricing.store.queue import changes
from backroom.pricing.store.records.catalogue import StoredRecord

_NEWER = f"change_position > :after AND list = :list AND {bulk.in_list('key', 'keys')}"


class OvertakingPatch(NamedTuple):
    """Stored as JSON under these field names."""

    position: int  # the position of the patch's change in the order of acceptance
    key: str
    patch: Fields
    before: StoredRecord


def add(name: str, overtakers: Iterable[OvertakingPatch]) -> None:
    rows = [(each.position, name, each.key, not each.before.deleted, _to_json(each)) for each in overtakers]
    db.copy("pricing_overtakers (change_position, list, key, was_live, entry)", rows)


def _to_json(overtaker: OvertakingPatch) -> str:
    return to_json(overtaker._asdict() | {"before": overtaker.before._asdict()}).decode()


def newer(position: int, name: str, keys: Sequence[str]) -> list[OvertakingPatch]:
    """The patches to these records that were accepted after this change and applied before it, in order."""
    if not db.value("SELECT true FROM pricing_overtakers WHERE change_position > :after LIMIT 1", after=position):
        return []
    found = f"FROM (SELECT entry FROM pricing_overtakers WHERE {_NEWER} ORDER BY change_position, position) newer"
    entries = bulk.select_json("entry", found, after=position, list=name, keys=bulk.json_list(keys))
    return [OvertakingPatch(**entry | {"before": StoredRecord(**entry["before"])}) for entry in entries]


def replace(position: int, name: str, overtakers: Sequence[OvertakingPatch]) -> None:
    """Replace the kept patches after they were applied again, which gave each a new `before`."""
    keys = bulk.json_list(each.key for each in overtakers)
    db.run(f"DELETE FROM pricing_overtakers WHERE {_NEWER}", after=position, list=name, keys=keys)
    add(name, overtakers)


def delete_unneeded() -> None:
    """Delete the kept patches for which no older change is still waiting to be applied."""
    oldest = changes.oldest_unapplied()
    db.run(
        "DELETE FROM pricing_overtakers WHERE change_position < :oldest", oldest=oldest.position if oldest else 2**62
    )
