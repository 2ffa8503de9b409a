"""Listing, reading and deleting records."""

from pydantic_core import from_json

from backroom.backbone.errors import Problem, not_found
from backroom.backbone.http.idempotency import ApiCall
from backroom.backbone.models import Page, page
from backroom.backbone.stores import database as db
from backroom.pricing.changes import lifecycle
from backroom.pricing.rules.records import AMOUNTS, LISTS, Fields, erasure, key_of
from backroom.pricing.rules.values import money
from backroom.pricing.store import catalogue


def list_records(name: str, filters: dict[str, str], after: str, limit: int) -> Page[Fields]:
    key_fields = LISTS[name].key_fields
    columns = {field: field for field in catalogue.SEARCHED[name]} | (
        {key_fields[0]: "key"} if len(key_fields) == 1 else {}
    )
    if unknown := sorted(filters.keys() - columns.keys()):
        raise Problem(422, "invalid_request", f"{unknown[0]}: {name} are found by {', '.join(columns)}")
    found = catalogue.page(name, {columns[field]: value for field, value in filters.items()}, after, limit + 1)
    return page(found, limit, _show, cursor="key")


def get(name: str, key: Fields) -> Fields:
    found = catalogue.page(name, {"key": _key(name, key)}, "", 1)
    if not found:
        raise not_found(f"record in {name} with the key", key_of(name, key))
    return _show(found[0])


def _key(name: str, key: Fields) -> str:
    if not key or key.keys() - set(LISTS[name].key_fields):
        raise Problem(422, "invalid_request", f"{name} are named by {', '.join(LISTS[name].key_fields)}")
    return key_of(name, key)


def key_in_path(name: str, record_key: str) -> Fields:
    first, *others = LISTS[name].key_fields
    if others:
        query = "&".join(f"{field}=" for field in (first, *others))
        raise Problem(422, "invalid_request", f"{name} have no id; name one as /v1/pricing/{name}?{query}")
    return {first: record_key}


def erase(name: str, key: Fields, call: ApiCall) -> str:
    """Also one that is only marked as deleted, and so still has its fields."""
    stored = next(iter(catalogue.stored(name, [_key(name, key)]).values()), None)
    if stored is None or (stored.deleted and stored.record.keys() <= set(LISTS[name].key_fields)):
        raise not_found(f"record in {name} with the key", key_of(name, key))
    return lifecycle.accept({name: [erasure(name, key)]}, call)


def _show(row: db.Row) -> Fields:
    record: Fields = from_json(row.record)
    if currency := record.get("currency"):
        record |= {
            field: money.to_text(money.to_minor(record[field], currency), currency)
            for field in AMOUNTS
            if field in record
        }
    return record | ({"updated_at": row.updated_at} if row.updated_at else {})
