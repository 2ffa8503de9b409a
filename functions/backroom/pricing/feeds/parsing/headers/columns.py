"""The fields that a file's columns can hold, and the headings by which each is known."""

import functools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from backroom.pricing.feeds.parsing.values import signs
from backroom.pricing.rules.inputs import records
from backroom.pricing.rules.inputs.records import LISTS

# A file of SKUs may have these columns too. They become an activity; see sale_columns.py.
SALE_PRICES = ("sale_price", "compare_at_price")
SALE_DATES = ("sale_starts_at", "sale_ends_at", "sale_period")
AMOUNTS = (*records.AMOUNTS, *SALE_PRICES)
MOMENTS = (*records.MOMENTS, *SALE_DATES)
REMARK = re.compile(r"\s*[(（\[](.*)[)）\]]$")

Columns = dict[str, list[int]]  # for each field, the indexes of the columns that claim to hold it

# Other headings for a field, written as `normalise_name` gives them. A semicolon separates groups, and a group counts
# only if no column has the field's own name or a name of an earlier group.
_ARTICLE = (
    "skuid 商品编号 商品id; artikelnummer artikelnr artnr produktnummer ugs reference ref referenceproduit "
    "codearticle codeproduit numerodarticle referencia codigoarticulo codigodearticulo codigoproducto codigodeproducto"
)
_COUPON = "couponid 优惠券id; gutschein gutscheinid cupon"
_START = (
    "start starts startat startdate starttime validfrom 开始时间; gultigab gultigvon gueltigab gueltigvon beginn "
    "startdatum von ab debut datedebut datededebut valabledu inicio fechainicio fechadeinicio validodesde desde"
)
_END = (
    "end ends endat enddate endtime validto validuntil 结束时间; gultigbis gueltigbis ende enddatum bis ablaufdatum "
    "fin datefin datedefin valablejusquau datedexpiration fechafin fechadefin validohasta hasta fechadecaducidad"
)
_SALE_PRICE = (
    "specialprice offerprice promoprice angebotspreis aktionspreis sonderpreis sonderangebotspreis prixpromo "
    "prixpromotionnel prixsolde prixreduit tarifpromo preciorebajado preciooferta preciodeoferta preciopromocional"
)
_ALIASES = {
    "id": "编号",
    "sku": _ARTICLE,
    "coupon": f"优惠券 {_COUPON}",
    "price": (
        "价格 售价; regularprice preis verkaufspreis vkpreis vk regularerpreis regulaererpreis normalpreis bruttopreis "
        "preisbrutto vkbrutto prix prixttc prixdevente prixdeventettc prixunitaire prixnormal tarif tarifregulier "
        "precio pvp preciodeventa precioventa precionormal precioconiva; nettopreis preisnetto prixht preciosiniva"
    ),
    "title": (
        "name 标题 名称 商品名称; titel titre titulo; artikelname produktname nom nomduproduit nombre "
        "nombredelproducto; bezeichnung artikelbezeichnung designation libelle"
    ),
    "shop": "shopid 店铺; handler haendler boutique marchand tienda",
    "listing": "listingid 渠道",
    "url": "link produktlink produkturl lien enlace",
    "currency": "币种; wahrung waehrung devise monnaie moneda divisa",
    "categories": "category kategorie kategorien categorie categoria categorias; warengruppe famille familia",
    "category": "kategorie warengruppe categorie categoria",
    "product": "gtin; ean ean13 eancode codeean; upc barcode codebarre codebarres codigodebarras",
    "purchase_limit": "hochstmenge maximalmenge quantitemaximale cantidadmaxima",
    "amount": "金额 面额; betrag rabattbetrag versandkosten montant fraisdeport importe gastosdeenvio",
    "percent": "prozent prozentsatz steuersatz pourcentage tauxdetva porcentaje tipodeiva",
    "min_spend": "门槛; mindestbestellwert montantminimum minimumdachat pedidominimo compraminima importeminimo",
    "min_quantity": "mindestmenge quantiteminimale quantiteminimum cantidadminima",
    "code": "gutscheincode rabattcode codepromo codigo codigopromocional",
    "free_from": "versandkostenfreiab francodeport enviogratisdesde",
    "region": "地区; land pays pais",
    "starts_at": _START,
    "ends_at": _END,
    "sale_price": _SALE_PRICE,
    "compare_at_price": "wasprice oldprice streichpreis alterpreis stattpreis prixbarre ancienprix precioanterior",
    "sale_starts_at": f"salestart salestartdate salefrom angebotab aktionsbeginn debutpromo iniciooferta; {_START}",
    "sale_ends_at": f"saleend saleenddate saleuntil angebotbis aktionsende finpromo finoferta; {_END}",
    "sale_period": "salepriceeffectivedate sonderangebotszeitraum",
}
_ALIASES_IN_LIST = {
    ("skus", "id"): f"编号 sku {_ARTICLE}; codigo",
    ("skus", "sale_starts_at"): f"startsat {_ALIASES['sale_starts_at']}",
    ("skus", "sale_ends_at"): f"endsat {_ALIASES['sale_ends_at']}",
    ("coupons", "id"): f"编号 coupon {_COUPON}",
    ("activities", "id"): "编号 activity activityid; aktion aktionsid promotion promocion",
    ("activities", "price"): f"{_ALIASES['price']}; saleprice {_SALE_PRICE}",
    ("history", "starts_at"): f"{_START}; from since date day datum fecha 日期",
    ("history", "ends_at"): f"{_END}; to until",
}
# Of several columns with another name for one of these, the first is taken. They do not set a price.
_DESCRIPTIVE = ("url", "product", "categories")


@functools.lru_cache(maxsize=4096)
def normalise_name(name: str) -> str:
    """Makes "Min. Spend", "minSpend" and "min_spend" the same name, and also "Référence" and "reference"."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name)).casefold()


def fields_of(list_name: str) -> list[str]:
    return [*LISTS[list_name].model_fields, *(SALE_PRICES + SALE_DATES if list_name == "skus" else ())]


class Headings:
    """One row's cells, read as headings. `mapping` is the option `columns`, which overrides what they would mean."""

    def __init__(self, names: Sequence[str], mapping: Mapping[str, str | None]) -> None:
        by_name = {normalise_name(name): field for name, field in mapping.items()}
        self.names = names
        self.mapped: Columns = defaultdict(list)
        self.free: Columns = defaultdict(list)  # the other columns, by their normalised heading
        for index, name in enumerate(names):
            if normalise_name(name) not in by_name:
                self.free[_without_remark(name)].append(index)
            elif field := by_name[normalise_name(name)]:
                self.mapped[field].append(index)

    def find(self, aliases: str) -> list[int]:
        """The columns with a name from the first group of `aliases` that any column has."""
        groups = ([index for name in group for index in self.free.get(name, ())] for group in _groups(aliases))
        return sorted(next(filter(None, groups), []))

    def by_field(self, list_name: str) -> Columns:
        found = {field: indexes for field, indexes in self._each_field(list_name) if indexes}
        if found.keys().isdisjoint(SALE_PRICES):  # without a sale, a start or an end is about something else
            return {field: indexes for field, indexes in found.items() if field not in SALE_DATES}
        return found

    def _each_field(self, list_name: str) -> Iterator[tuple[str, list[int]]]:
        for field in fields_of(list_name):
            aliases = _ALIASES_IN_LIST.get((list_name, field)) or _ALIASES.get(field, "")
            named = self.mapped.get(field) or self.free.get(normalise_name(field))
            yield field, named or self.find(aliases)[: 1 if field in _DESCRIPTIVE else None]


@functools.cache
def _groups(aliases: str) -> list[list[str]]:
    return [group.split() for group in aliases.split(";")]


_AMOUNT_NAMES = {
    name
    for field in AMOUNTS
    for group in _groups(f"{normalise_name(field)} {_ALIASES.get(field, '')}")
    for name in group
}


@functools.lru_cache(maxsize=4096)
def _without_remark(name: str) -> str:
    """A heading normalised, without brackets or currency: "Price (net)" and "Price in EUR" both give "price"."""
    name = REMARK.sub("", name).removeprefix("g:")  # Google's prefix
    found = re.fullmatch(r"(.+?)(?:[\s_](?:in|en))?[\s_]+(\S{1,4})", name)
    is_an_amount = found and normalise_name(found[1]) in _AMOUNT_NAMES
    return normalise_name(found[1] if found and is_an_amount and signs.in_heading(name) == found[2] else name)
