"""Rule sets, timelines and histories as they are stored in PostgreSQL and Redis.

Each is a JSON object with a `version`. The tuples of terms.py are written by field name, leaving out fields that have
their default. So a new field with a default changes nothing that is stored. Any other change, also to the positions in
an `Outcome`, a `Freight` or a `Tax`, needs a new version and a reader for the old one, like formats_v1.py.
"""

import functools
import hashlib
from collections.abc import Callable, Mapping
from typing import Any, TypedDict

import msgspec

from backroom.pricing.rules import timeline
from backroom.pricing.rules.history import History
from backroom.pricing.rules.ruleset import RuleSet
from backroom.pricing.rules.storage import formats_v1
from backroom.pricing.rules.terms import Activity, Coupon, Freight, Layer, Policy, Sku, Tax
from backroom.pricing.rules.timeline import OnDemand, Timeline

VERSION = 2
_REQUIRED = object()


class _UnparsedOutcomes(TypedDict, total=False):
    """A stored timeline, with each outcome left as JSON."""

    version: int
    sku: dict[str, Any]
    starts: list[int]
    outcomes: list[msgspec.Raw]
    tracks: dict[str, list[int]]


# msgspec writes a timeline three times as fast as pydantic, and can skip parts of one on reading.
_encode, _parse = msgspec.json.Encoder().encode, msgspec.json.Decoder().decode
_parse_without_outcomes = msgspec.json.Decoder(_UnparsedOutcomes).decode


def encode_rules(rules: RuleSet) -> tuple[str, str]:
    """The rule set as (digest, JSON document). SKUs with the same rules share the document, and store its digest."""
    if rules.encoded is None:
        policy = _named(rules.policy) | {"layers": [*map(_named_shared, rules.policy.layers)]}
        document = _document({"policy": policy, "coupons": [*map(_named_shared, rules.coupons)]})
        rules.encoded = hashlib.sha256(document.encode()).hexdigest()[:32], document
    return rules.encoded


def encode_timeline(built: Timeline) -> str:
    """The timeline as JSON, without its rule set. A long timeline is stored without prices, and priced when read."""
    sku = _named(built.sku) | {"activities": [*map(_named, built.sku.activities)]}
    if isinstance(built.outcomes, OnDemand):
        return _document({"sku": sku})
    return _document({"sku": sku, "starts": built.starts, "outcomes": built.outcomes, "tracks": built.tracks})


def encode_history(history: History) -> str:
    return _document(_named(history))


class Decoder:
    """Reads timelines, and parses each rule set that they share once."""

    def __init__(self, rule_documents: Mapping[str, str]) -> None:
        self._documents, self._rules = rule_documents, dict[str, RuleSet]()

    def timeline(self, document: str, digest: str | None, *, lazily: bool = False) -> Timeline:
        """`lazily` parses an outcome only when it is read, which is faster if few of them are."""
        if digest is None:
            return formats_v1.read_timeline(document, self._rules)
        fields = _fields(document, _parse_without_outcomes if lazily else _parse)
        terms = fields["sku"]
        terms["activities"] = [Activity(**each) for each in terms["activities"]]
        if "freights" in terms:
            terms["freights"] = {region: Freight(*freight) for region, freight in terms["freights"].items()}
        if "regional_taxes" in terms:
            terms["regional_taxes"] = {region: Tax(*tax) for region, tax in terms["regional_taxes"].items()}
        rules, sku = self._rule_set(digest), Sku(**terms)
        if "outcomes" not in fields:
            return timeline.build(rules, sku)
        stored = fields["outcomes"]
        outcomes = OnDemand(lambda case: _parse(stored[case])) if lazily else stored
        return Timeline(rules, sku, fields["starts"], outcomes, fields["tracks"])

    def _rule_set(self, digest: str) -> RuleSet:
        if digest not in self._rules:
            fields = _fields(self._documents[digest])
            policy = fields["policy"] | {"layers": [Layer(**layer) for layer in fields["policy"]["layers"]]}
            self._rules[digest] = RuleSet(Policy(**policy), (Coupon(**coupon) for coupon in fields["coupons"]))
        return self._rules[digest]


def decode_history(document: str, of: Timeline) -> History:
    return formats_v1.read_history(document, of) if document.startswith("[") else History(**_fields(document))


def decode_history_alone(document: str) -> History | None:
    """A deleted SKU's history. None if it has the first format, which cannot be read without a timeline."""
    return None if document.startswith("[") else History(**_fields(document))


def _named(terms: Policy | Layer | Coupon | Activity | Sku | History) -> dict[str, Any]:
    kind: Any = type(terms)
    return {name: terms[index] for index, name, default in _defaults(kind) if terms[index] != default}


_named_shared = functools.lru_cache(maxsize=4096)(_named)  # a coupon or a layer may be in many rule sets


@functools.cache
def _defaults(kind: Any) -> list[tuple[int, str, object]]:
    """Each field's index, name and default."""
    return [(index, name, kind._field_defaults.get(name, _REQUIRED)) for index, name in enumerate(kind._fields)]


def _document(fields: dict[str, Any]) -> str:
    return _encode({"version": VERSION, **fields}).decode()


def _fields(document: str, parse: Callable[[str], Any] = _parse) -> dict[str, Any]:
    fields: dict[str, Any] = parse(document)
    if (version := fields.pop("version")) != VERSION:
        raise ValueError(f"a stored price has version {version}, and this release reads up to {VERSION}")
    return fields
