"""WooCommerce's product export. Its headings are in the shop's language, and its cells' keywords are in English.

A `variable` product has no price. It holds the categories of its `variation` rows, which name it as their parent.
"""

import functools
import html
from typing import NamedTuple

from backroom.pricing.feeds.parsing.headers.columns import Headings, normalise_name
from backroom.pricing.feeds.parsing.tables import Cell
from backroom.pricing.feeds.shops.shop_file import ShopFile
from backroom.pricing.rules.inputs.records import Fields
from backroom.pricing.rules.inputs.reports import SkipReason

# -1 is a draft, 0 is private, and 2 awaits review.
_IS_PUBLISHED = {"": True, "1": True, "true": True, "-1": False, "0": False, "2": False, "false": False}


class _Parent(NamedTuple):
    title: str
    categories: str
    published: str


class WooCommerce(ShopFile):
    name = "woocommerce"
    # In English, German, French, Spanish and Italian.
    fields = {
        "id": "sku; artikelnummer ugs cod",
        "title": "name nom nombre nome",
        "price": "regularprice regularerpreis tarifregulier precionormal prezzodilistino",
        "sale_price": "saleprice angebotspreis tarifpromo preciorebajado prezzoinofferta",
        "sale_starts_at": (
            "datesalepricestarts datumandemangebotspreisbeginnt datededebutdepromo diaenqueempiezaelpreciorebajado "
            "datadipartenzadelprezzoinsaldo"
        ),
        "sale_ends_at": (
            "datesalepriceends datumandemangebotspreisendet datedefindepromo diaenqueterminaelpreciorebajado "
            "terminedatadelprezzodivendita"
        ),
        "categories": "categories kategorien categorias categorie",
        "product": "gtinupceanorisbn gtinupceanoderisbn gtinupceanouisbn gtinupceanoisbn",
    }
    extras = {
        "number": "id",
        "type": "type typ tipo",
        "published": "published veroffentlicht publie publicado pubblicato",
        "parent": "parent ubergeordnetesprodukt superior genitore",
    }

    @classmethod
    def fits(cls, headings: Headings) -> bool:
        names = set(map(normalise_name, headings.names))

        def has(column: str) -> bool:
            return not names.isdisjoint((cls.fields | cls.extras)[column].replace(";", "").split())

        # The export may have been limited to some columns.
        telling = ("id", "number", "published", "parent", "sale_starts_at", "sale_ends_at")
        return has("price") and sum(map(has, telling)) + (has("type") and has("sale_price")) >= 2

    def completed(self, cells: list[Cell]) -> list[Cell]:
        parent = self._text(cells, "parent") and self._parents.get(self._key(cells, "parent"))
        if not parent:
            return cells
        inherited = {
            "title": self._text(cells, "title") or parent.title,
            "categories": self._text(cells, "categories") or parent.categories,
            "published": "" if _IS_PUBLISHED.get(parent.published.lower()) else parent.published,
        }
        return self._with(cells, inherited)

    def skip_reason(self, cells: list[Cell]) -> SkipReason | None:
        if self._is_parent(cells):
            return "parent"
        published = self._key(cells, "published").lower()
        if published not in _IS_PUBLISHED:
            raise ValueError(f"is published as “{published[:60]}”, which is not 1, 0, -1 or 2")
        if not _IS_PUBLISHED[published]:
            return "draft"
        return None if self._text(cells, "price") or self._text(cells, "sale_price") else "no_price"

    def finish(self, patch: Fields, cells: list[Cell]) -> None:
        if not patch.get("id") and (number := self._number(cells)).isdigit():
            patch["id"] = f"id:{number}"  # as WooCommerce itself refers to a product without a SKU
        if parent := self._key(cells, "parent"):
            patch["listing"] = parent
            if not patch.get("categories") and parent not in self._parents:
                patch.pop("categories", None)  # they are unknown, so the stored ones stay
        if patch.get("categories"):
            patch["categories"] = [*map(html.unescape, patch["categories"])]  # WordPress stores & as &amp;

    def _is_parent(self, cells: list[Cell]) -> bool:
        return self._text(cells, "type").lower().startswith(("variable", "grouped"))

    def _number(self, cells: list[Cell]) -> str:
        return self._text(cells, "number").removesuffix(".0")

    def _key(self, cells: list[Cell], column: str) -> str:
        """A cell without the apostrophe that WooCommerce puts before a minus sign."""
        return self._text(cells, column).removeprefix("'")

    @functools.cached_property
    def _parents(self) -> dict[str, _Parent]:
        """Each possible parent, by SKU and by id. It takes a pass of its own, since a variation may come first."""
        found = {}
        for cells in self._body():
            if self._is_parent(cells) or not (self._text(cells, "price") or self._text(cells, "parent")):
                parent = _Parent(
                    self._text(cells, "title"), self._text(cells, "categories"), self._key(cells, "published")
                )
                found[self._key(cells, "id")] = found[f"id:{self._number(cells)}"] = parent
        return found
