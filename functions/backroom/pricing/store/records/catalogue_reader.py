"""Reads related records from several lists. An overlay of unwritten records lets a dry run see its own effect."""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from backroom.backbone.stores import database as db
from backroom.pricing.rules.inputs.offers import Offers, Scope, marketplace_of, scope_of, scopes_of
from backroom.pricing.rules.inputs.records import Fields, key_of
from backroom.pricing.rules.terms import code_key
from backroom.pricing.store import redemptions
from backroom.pricing.store.bulk import in_list, json_list, select_json
from backroom.pricing.store.queue import batches
from backroom.pricing.store.queue.batches import Affected
from backroom.pricing.store.records import catalogue
from backroom.pricing.store.records.catalogue import CURRENCY, Overlay

SkuKind = tuple[str, str]  # a SKU's marketplace and currency

# A stored timeline keeps this many ended coupons for each target, and as many ended activities. They are needed to tell
# when the present price began.
ENDED_RULES_KEPT = 8
_OTHER_CODES_SHOWN = 100
# The relations of the coupons that timelines can use. A shop may have a great many others, each with its own code.
# Without statistics, PostgreSQL takes `code IS NULL` for rare, and then compares every coupon with every relation.
_WITH_COUPONS = """pricing_relations r JOIN pricing_coupons c
                   ON c.key = r.coupon AND num_nulls(c.code) > 0 AND NOT c.deleted AND NOT r.deleted"""
# SQL for a SKU being in the scope `target`, for the scopes that are not in `batches.SCOPE_COLUMNS`.
_WITHOUT_COLUMN = {"category": "categories ? target", "all": "true"}


class CatalogueReader:
    def __init__(self, overlay: Overlay | None = None) -> None:
        self.overlay: Overlay = defaultdict(dict, overlay or {})
        self._indexes: dict[tuple[str, str], dict[object, list[Fields]]] = {}

    def live(self, name: str, column: str, wanted: Iterable[str]) -> list[Fields]:
        """The undeleted records of a list that have one of these values in a column."""
        drafted, wanted = self.overlay[name], set(wanted)
        asked = wanted - drafted.keys() if column == "key" else wanted
        where = f"FROM pricing_{name} WHERE {in_list(column, 'wanted')} AND NOT deleted"
        found = select_json("record", where, wanted=json_list(asked)) if asked else []
        return self._with_overlay(name, column, wanted, found)

    def _with_overlay(self, name: str, column: str, wanted: Iterable[str], stored: list[Fields]) -> list[Fields]:
        if not (drafted := self.overlay[name]):
            return stored
        index = self._overlay_index(name, column)
        kept = [record for record in stored if key_of(name, record) not in drafted]
        return kept + [record for value in wanted for record in index.get(value, ())]

    def offers(
        self, skus: Collection[str], *, trimmed_at: int | None = None, codes: Collection[str] | None = None
    ) -> Offers:
        """These SKUs and every record that affects their prices.

        `trimmed_at` is a time. Of the rules that had ended by then, only the last ENDED_RULES_KEPT are loaded. Do not
        combine it with an overlay.

        Coupons that need a code may be left out, unless `codes` is given. Then the coupons of those codes are loaded
        too, related or not.
        """
        records = self.live("skus", "key", skus)
        # Searching by target alone is one index scan. `Offers` then filters by scope.
        targets = {target for record in records for _, target in scopes_of(record)}
        by_target = _coupon_cutoffs(targets, trimmed_at) if trimmed_at else {}
        by_sku = _activity_cutoffs(skus, trimmed_at) if trimmed_at else {}
        relations = _relations_without_code(targets - by_target.keys()) + _relations_after(by_target)
        relations += [] if codes is None else _some_relations_with_code(targets, codes)
        if self.overlay["coupons"]:  # they may be losing their codes, or coming back
            relations += _relations_of(self.overlay["coupons"], targets)
        relations = self._with_overlay("relations", "target", targets, relations)
        coupons = self.live("coupons", "key", {relation["coupon"] for relation in relations})
        coupons += self.live("coupons", "code", map(code_key, codes or ()))
        everywhere = [key_of("blocks", {"coupon": coupon["id"]}) for coupon in coupons]
        lists = {
            "skus": records,
            "relations": relations,
            "coupons": coupons,
            "blocks": self.live("blocks", "target", targets) + self.live("blocks", "key", everywhere),
            "activities": self.live("activities", "sku", set(skus) - by_sku.keys()) + _activities_after(by_sku),
            "taxes": self.live("taxes", "sku", skus) + self._general_taxes(),
            "freights": self.live("freights", "shop", {record["shop"] for record in records if "shop" in record}),
        }
        cutoffs = by_target | {sku: max(cutoff, by_target.get(sku, cutoff)) for sku, cutoff in by_sku.items()}
        usage = redemptions.usage([each["id"] for each in coupons if "uses" in each or "budget" in each])
        return Offers(lists, catalogue.marketplaces(), cutoffs, usage)

    def _general_taxes(self) -> list[Fields]:
        """The taxes that name no SKU."""
        stored = select_json("record", "FROM pricing_taxes WHERE sku IS NULL AND NOT deleted")
        kept = [record for record in stored if key_of("taxes", record) not in self.overlay["taxes"]]
        return kept + self._overlay_index("taxes", "sku").get(None, [])

    def skus_reached(self, affected: Affected) -> list[str]:
        """The ids of the affected SKUs, ordered by shop. An unwritten SKU counts only if it is in `affected.skus`."""
        scopes = affected.scopes | set(map(scope_of, self.live("relations", "coupon", affected.coupons)))
        where, values = batches.in_scopes(scopes)
        found = f"FROM (SELECT key FROM pricing_skus WHERE ({where}) AND NOT deleted ORDER BY shop, key) found"
        stored = select_json("CAST(to_json(key) AS text)", found, **values) if scopes else []
        return list(dict.fromkeys([*stored, *sorted(affected.skus)]))

    def samples(self, scopes: Collection[Scope]) -> dict[Scope, Fields]:
        """One SKU of each scope that has any."""
        # `>= ... ORDER BY ... LIMIT 1` makes PostgreSQL use the index. With `=`, stale statistics can cause a scan.
        return dict(self._skus_in(scopes, "record", "{column} >= target ORDER BY {column}", "LIMIT 1"))

    def kinds(self, scopes: Collection[Scope]) -> dict[Scope, set[SkuKind]]:
        """For each scope that has SKUs, their marketplaces and currencies."""
        fields = f"'marketplace', coalesce(marketplace, 'generic'), 'currency', {CURRENCY}"
        found = defaultdict[Scope, set[SkuKind]](set)
        for scope, sku in self._skus_in(
            scopes, f"DISTINCT CAST(json_build_object({fields}) AS text)", "{column} = target"
        ):
            found[scope].add(kind_of(sku))
        return dict(found)

    def _skus_in(
        self, scopes: Collection[Scope], select: str, which: str, limit: str = ""
    ) -> Iterator[tuple[Scope, Fields]]:
        """(scope, SKU) for the stored SKUs that the SQL `which` picks, then for all those of the overlay."""
        for scope in {scope for scope, _ in scopes}:
            targets = [target for own, target in scopes if own == scope]
            column = batches.SCOPE_COLUMNS.get(scope, "target")
            condition = _WITHOUT_COLUMN.get(scope) or which.format(column=column)
            rows = select_json(
                "concat('[', to_json(target), ',', sku, ']')",
                f"""FROM json_array_elements_text(:targets) target, LATERAL (
                        SELECT {select} AS sku, {column} AS own FROM pricing_skus WHERE NOT deleted
                        AND key NOT IN (SELECT json_array_elements_text(:drafted)) AND {condition} {limit}
                    ) found WHERE own = target""",
                targets=json_list(targets),
                drafted=json_list(self.overlay["skus"]),
            )
            index = self._drafted_skus_by_scope
            yield from (((scope, target), sku) for target, sku in rows)
            yield from (((scope, target), sku) for target in targets for sku in index.get((scope, target), ()))

    @functools.cached_property
    def _drafted_skus_by_scope(self) -> dict[Scope, list[Fields]]:
        index = defaultdict(list)
        for record, deleted, _ in self.overlay["skus"].values():
            for scope in () if deleted else scopes_of(record):
                index[scope].append(record)
        return index

    def some_categories(self, skus: int) -> list[str]:
        """The categories of up to this many stored SKUs, and of those in the overlay."""
        stored = db.column(
            """SELECT DISTINCT jsonb_array_elements_text(categories) FROM (
                   SELECT categories FROM pricing_skus WHERE categories IS NOT NULL AND NOT deleted LIMIT :skus
               ) found""",
            skus=skus,
        )
        return [*stored, *(target for scope, target in self._drafted_skus_by_scope if scope == "category")]

    def values_from(self, name: str, column: str, start: str, limit: int) -> list[str]:
        """Up to `limit` distinct values of a column from `start` on, in order, then as many from the overlay.

        Each stored value costs one index lookup, however many rows have it.
        """
        following = f"SELECT min({column}) FROM pricing_{name} WHERE NOT deleted AND {column}"
        stored = select_json(
            "CAST(to_json(value) AS text)",
            f"""FROM (WITH RECURSIVE walk (value) AS (
                    ({following} >= :start) UNION ALL SELECT ({following} > value) FROM walk WHERE value IS NOT NULL
                ) SELECT value FROM walk LIMIT :limit) found""",
            start=start,
            limit=limit,
        )
        drafted = sorted(str(value) for value in self._overlay_index(name, column) if value and str(value) >= start)
        return stored + drafted[:limit]

    def _overlay_index(self, name: str, column: str) -> dict[object, list[Fields]]:
        if (name, column) not in self._indexes:
            index = self._indexes[name, column] = defaultdict(list)
            for key, (record, deleted, _) in self.overlay[name].items():
                if not deleted:
                    index[key if column == "key" else catalogue.searched_value(record, column)].append(record)
        return self._indexes[name, column]


def kind_of(sku: Fields) -> SkuKind:
    return marketplace_of(sku), sku["currency"]


def unended_coupons(now: int, limit: int) -> int:
    sql = """SELECT count(*) FROM (SELECT FROM pricing_coupons
             WHERE ends_at > :now AND code IS NULL AND NOT deleted LIMIT :limit) some_"""
    return int(db.value(sql, now=now, limit=limit))


def unended_coupons_by_target(targets: Collection[str], now: int) -> dict[str, int]:
    found = f"""FROM (SELECT target, count(*) FROM {_WITH_COUPONS}
                      WHERE {in_list("target", "targets")} AND c.ends_at > :now GROUP BY target) counted"""
    return dict(
        select_json("CAST(json_build_array(target, count) AS text)", found, targets=json_list(targets), now=now)
    )


def _coupon_cutoffs(targets: Collection[str], now: int) -> dict[str, int]:
    """Maps each target with over ENDED_RULES_KEPT ended coupons to the end time of the newest one to leave out."""
    sql = f"""SELECT json_object_agg(target, cutoff) FROM (
                  SELECT target, (array_agg(c.ends_at ORDER BY c.ends_at DESC))[{ENDED_RULES_KEPT + 1}] AS cutoff
                  FROM {_WITH_COUPONS} WHERE {in_list("target", "targets")} AND c.ends_at <= :now
                  AND EXISTS (SELECT FROM pricing_coupons WHERE ends_at <= :now OFFSET {ENDED_RULES_KEPT})
                  GROUP BY target
              ) found WHERE cutoff IS NOT NULL"""
    return db.value(sql, targets=json_list(targets), now=now) or {}


def _activity_cutoffs(skus: Collection[str], now: int) -> dict[str, int]:
    sql = f"""SELECT json_object_agg(wanted, ends_at) FROM json_array_elements_text(:skus) wanted, LATERAL (
                  SELECT ends_at FROM pricing_activities WHERE sku = wanted AND ends_at <= :now AND NOT deleted
                  ORDER BY ends_at DESC OFFSET {ENDED_RULES_KEPT} LIMIT 1) found"""
    return db.value(sql, skus=json_list(skus), now=now) or {}


def _relations_without_code(targets: Collection[str]) -> list[Fields]:
    found = f"FROM {_WITH_COUPONS} WHERE {in_list('target', 'targets')}"
    return select_json("r.record", found, targets=json_list(targets))


def _relations_of(coupons: Collection[str], targets: Collection[str]) -> list[Fields]:
    found = f"""FROM pricing_relations
                WHERE {in_list("coupon", "coupons")} AND {in_list("target", "targets")} AND NOT deleted"""
    return select_json("record", found, coupons=json_list(coupons), targets=json_list(targets))


def _some_relations_with_code(targets: Collection[str], codes: Collection[str]) -> list[Fields]:
    """Those of the coupons with these codes, and a few more, so that a simulation can show that they need a code."""
    related = f"""SELECT r.record FROM pricing_relations r JOIN pricing_coupons c ON c.key = r.coupon
                  WHERE {in_list("target", "targets")} AND NOT c.deleted AND NOT r.deleted"""
    found = f"""FROM ({related} AND {in_list("code", "codes")} UNION ALL (
                    {related} AND code IS NOT NULL ORDER BY r.coupon LIMIT {_OTHER_CODES_SHOWN})) found"""
    return select_json("record", found, targets=json_list(targets), codes=json_list(map(code_key, codes)))


def _relations_after(cutoffs: Mapping[str, int]) -> list[Fields]:
    return _after(cutoffs, f"SELECT r.record FROM {_WITH_COUPONS} WHERE r.target = cutoff.key")


def _activities_after(cutoffs: Mapping[str, int]) -> list[Fields]:
    return _after(cutoffs, "SELECT record FROM pricing_activities WHERE NOT deleted AND sku = cutoff.key")


def _after(cutoffs: Mapping[str, int], select: str) -> list[Fields]:
    found = f"FROM json_each_text(:cutoffs) cutoff, LATERAL ({select} AND ends_at > CAST(cutoff.value AS bigint)) found"
    return select_json("record", found, cutoffs=cutoffs) if cutoffs else []
