"""The logic behind the routes /v1/pricing/<records>: list stored records, read one, or erase one."""

from pydantic_core import from_json

from backroom.backbone.errors import Problem, invalid_field, not_found
from backroom.backbone.http.idempotency import ApiCall
from backroom.backbone.models import Page, page
from backroom.pricing.changes import lifecycle
from backroom.pricing.rules.inputs.records import AMOUNTS, LISTS, Fields, erasure, key_of
from backroom.pricing.rules.values import money, times
from backroom.pricing.settings import PricingSettings
from backroom.pricing.store.records import catalogue
from backroom.pricing.store.records.catalogue import ListedRecord, State


def list_records(
    list_name: str, filters: dict[str, str], words: str, state: State | None, after: str, limit: int
) -> Page[Fields]:
    if words and list_name not in catalogue.NAMED:
        raise invalid_field("q", f"only {', '.join(catalogue.NAMED)} have names")
    if state and list_name not in catalogue.TIMED:
        raise invalid_field("state", f"only {' and '.join(catalogue.TIMED)} start and end")
    key_fields = LISTS[list_name].key_fields
    columns = {field: field for field in catalogue.SEARCHED[list_name]} | (
        {key_fields[0]: "key"} if len(key_fields) == 1 else {}
    )
    if list_name == "skus":
        columns["category"] = "categories"
    if unknown := sorted(filters.keys() - columns.keys()):
        raise invalid_field(unknown[0], f"{list_name} are found by {', '.join(columns)}")
    by_column = {columns[field]: value for field, value in filters.items()}
    found = catalogue.page(list_name, by_column, after, limit + 1, words, state)
    return page(found, limit, _show, cursor="key")


def get(list_name: str, key: Fields) -> Fields:
    found = catalogue.page(list_name, {"key": _key(list_name, key)}, "", 1)
    if not found:
        raise not_found(f"record in {list_name} with the key", key_of(list_name, key))
    return _show(found[0])


def _key(list_name: str, key: Fields) -> str:
    if not key or key.keys() - set(LISTS[list_name].key_fields):
        raise Problem(422, "invalid_request", f"{list_name} are named by {', '.join(LISTS[list_name].key_fields)}")
    if key.get("starts_at"):
        try:
            key = key | {"starts_at": times.normalise(key["starts_at"], PricingSettings.current().time_zone, False)}
        except ValueError as error:
            raise invalid_field("starts_at", str(error)) from error
    return key_of(list_name, {field: value or None for field, value in key.items()})


def key_in_path(list_name: str, record_key: str) -> Fields:
    first, *others = LISTS[list_name].key_fields
    if others and list_name != "taxes":
        query = "&".join(f"{field}=" for field in (first, *others))
        raise Problem(422, "invalid_request", f"{list_name} have no id; name one as /v1/pricing/{list_name}?{query}")
    return {first: record_key}


def erase_by_path(list_name: str, record_key: str, call: ApiCall) -> str:
    """API Gateway cuts a path off at an encoded "?". So this is refused if the caller may have meant a longer id."""
    key = key_in_path(list_name, record_key)
    if longer := catalogue.any_key_starting(list_name, f"{record_key}?"):
        query = f"/v1/pricing/{list_name}?{next(iter(key))}="
        raise Problem(409, "ambiguous_id", f'this path may also mean "{longer}"; give the id in the query: {query}')
    return erase(list_name, key, call)


def erase(list_name: str, key: Fields, call: ApiCall) -> str:
    """Submit a change that deletes a record and clears its fields, and return the change's id.

    This also works on a record that was sent with `"deleted": true`, which keeps the fields.
    """
    stored = next(iter(catalogue.stored(list_name, [_key(list_name, key)]).values()), None)
    if stored is None or (stored.deleted and stored.record.keys() <= set(LISTS[list_name].key_fields)):
        raise not_found(f"record in {list_name} with the key", key_of(list_name, key))
    return lifecycle.accept({list_name: [erasure(list_name, stored.record)]}, call)


def _show(row: ListedRecord) -> Fields:
    record: Fields = from_json(row.record)
    if currency := record.get("currency"):
        record |= {
            field: money.to_text(money.to_minor(record[field], currency), currency)
            for field in AMOUNTS
            if field in record
        }
    return record | ({"updated_at": row.updated_at} if row.updated_at else {})
