"""Shopify's product export, with its older headings ("Variant Price") or its newer ones ("Price").

It has a row for each variant, and more rows that only carry a picture. A product's own fields stand on its first row.
"""

import functools

from backroom.pricing.feeds.parsing.headers.columns import Columns, Headings, normalise_name
from backroom.pricing.feeds.parsing.tables import Cell
from backroom.pricing.feeds.parsing.values import categories
from backroom.pricing.feeds.shops.shop_file import ShopFile
from backroom.pricing.rules.inputs.records import Fields
from backroom.pricing.rules.inputs.reports import SkipReason

_OF_THE_PRODUCT = ("title", "category", "type", "status", "published")
_OPTIONS = ("option1", "option2", "option3")
_IS_FOR_SALE = {"": True, "active": True, "unlisted": True, "draft": False, "archived": False}


class Shopify(ShopFile):
    name = "shopify"
    fields = {
        "id": "variantsku; sku",
        "listing": "handle; urlhandle",
        "title": "title",
        "price": "variantprice; price",
        "compare_at_price": "variantcompareatprice; compareatprice",
        "product": "variantbarcode; barcode; variantbarcodes; barcodes",
    }
    extras = {
        "category": "productcategory; standardizedproducttype standardproducttype",
        "type": "type; customproducttype",
        "status": "status",
        "published": "published; publishedononlinestore",
        **{option: f"{option}value" for option in _OPTIONS},
    }

    @classmethod
    def fits(cls, headings: Headings) -> bool:
        names = set(map(normalise_name, headings.names))
        return {"handle", "variantprice"} <= names or {"urlhandle", "price"} <= names

    def _columns(self, headings: Headings) -> Columns:
        found = super()._columns(headings)
        # A market's price, chosen with `columns`, goes with that market's compare-at price, and not with the shop's.
        for index in headings.mapped.get("price", ()):
            if market := headings.names[index].partition("/")[2]:
                found["compare_at_price"] = headings.find(f"compareatprice{normalise_name(market)}")
        return {field: indexes for field, indexes in found.items() if indexes}

    def completed(self, cells: list[Cell]) -> list[Cell]:
        product = self._products.get(self._text(cells, "listing"), ())
        inherited = zip(_OF_THE_PRODUCT, product, strict=False)
        return self._with(cells, {column: value for column, value in inherited if not self._text(cells, column)})

    def skip_reason(self, cells: list[Cell]) -> SkipReason | None:
        if not any(self._text(cells, column) for column in ("id", "price", "compare_at_price", *_OPTIONS)):
            return "picture"
        status = self._text(cells, "status")
        if status.lower() not in _IS_FOR_SALE:
            raise ValueError(f"has the status “{status[:60]}”, which is not active, unlisted, draft or archived")
        # `Published` is only about the online store. It decides in old files, which have no status.
        is_hidden = not status and self._text(cells, "published").lower() in ("false", "falsch", "faux", "falso")
        return "draft" if is_hidden or not _IS_FOR_SALE[status.lower()] else None

    def finish(self, patch: Fields, cells: list[Cell]) -> None:
        # A variant has an option or a title. A row with neither, such as one of totals, gets no id and is bad.
        if not patch.get("id") and patch.get("listing") and (self._text(cells, "option1") or patch.get("title")):
            options = (self._text(cells, option) for option in _OPTIONS)
            patch["id"] = "/".join([patch["listing"], *(each for each in options if each not in ("", "Default Title"))])
        if "categories" not in self.columns and self.indexes.keys() & {"category", "type"}:
            paths = [self._text(cells, "category"), self._text(cells, "type")]
            patch["categories"] = categories.of_paths(paths) or patch.get("categories")

    @functools.cached_property
    def _products(self) -> dict[str, list[str]]:
        """Each handle's product fields. They take a pass of their own, since a spreadsheet may have sorted the rows."""
        found: dict[str, list[str]] = {}
        for cells in self._body():
            if self._text(cells, "title") or self._text(cells, "status"):
                found.setdefault(self._text(cells, "listing"), [self._text(cells, each) for each in _OF_THE_PRODUCT])
        return found
