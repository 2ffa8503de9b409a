"""A Google Merchant product feed, as text or as XML. Most of its attributes are headings that any file may have."""

from decimal import Decimal

from backroom.pricing.feeds.parsing.headers.columns import Columns, Headings
from backroom.pricing.feeds.parsing.tables import Cell
from backroom.pricing.feeds.parsing.values import categories
from backroom.pricing.feeds.shops.shop_file import ShopFile
from backroom.pricing.rules.inputs.records import Fields

_ONLY_IN_A_FEED = "salepriceeffectivedate imagelink itemgroupid googleproductcategory bildlink lienimage"


class GoogleMerchant(ShopFile):
    name = "google"
    extras = {
        "type": "producttype produkttyp typedeproduit tipodeproducto",
        "category": "googleproductcategory googleproduktkategorie",
    }

    @classmethod
    def fits(cls, headings: Headings) -> bool:
        is_a_feed = headings.find(_ONLY_IN_A_FEED) or (headings.find("link") and headings.find("availability"))
        return bool(is_a_feed and headings.find("id") and "price" in headings.by_field("skus"))

    def _columns(self, headings: Headings) -> Columns:
        group = headings.find("itemgroupid")
        return ({"listing": group} if group else {}) | headings.by_field("skus")

    def finish(self, patch: Fields, cells: list[Cell]) -> None:
        if patch.get("sale_price") and not Decimal(patch["sale_price"]):  # feed tools write 0.00 for no sale
            patch["sale_price"] = None
        if "categories" not in self.columns and self.indexes.keys() & {"category", "type"}:
            # Google's own category is one path, which may have commas.
            own, googles = categories.read(self._text(cells, "type")), self._text(cells, "category")
            patch["categories"] = [*own, *categories.of_paths([googles])] or patch.get("categories")
