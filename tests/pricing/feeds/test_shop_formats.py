"""What the readers make of shops' own files, without a stack."""

import csv
import io
import random
from datetime import UTC

import pytest

from backroom.backbone.errors import Permanent
from backroom.local import project
from backroom.pricing.feeds.options import FileOptions
from backroom.pricing.feeds.parsing import tables
from backroom.pricing.feeds.parsing.headers import header, unread_columns
from backroom.pricing.feeds.parsing.rows import RowReader
from backroom.pricing.feeds.parsing.values import categories

EXAMPLES = project.ROOT / "examples/shops"
SHOPIFY, WOO, GOOGLE = ((EXAMPLES / name).read_text() for name in ("shopify.csv", "woocommerce.csv", "google.xml"))


@pytest.fixture
def read(tmp_path):
    def rows(content, **given):
        """For each row: its fault, or why it is skipped, or its patch with its sale's terms as `sale`."""
        (tmp_path / "source").write_bytes(content if isinstance(content, bytes) else content.encode())
        options = FileOptions(**given)
        found = header.find(tables.candidates(tmp_path / "source", "feed", options), "feed", options)
        unread_columns.refuse_risky(found, options)
        reader = RowReader(found, options, UTC, "EUR")
        return [
            reader.describe(row, row.fault) if row.fault else row.skipped or row.patch | _sale(row) for row in reader
        ]

    return rows


def _sale(row):
    return {"sale": [value for value in row.sale.terms.values() if value]} if row.sale else {}


def renamed(text, **names):
    first, _, rest = text.removeprefix("\ufeff").partition("\n")
    headings = [names.get(name, name) for name in next(csv.reader([first]))]
    csv.writer(line := io.StringIO()).writerow(headings)
    return line.getvalue() + rest


def test_a_shopify_variant_takes_its_products_fields_and_its_compare_at_price_is_the_regular_one(read):
    kinds = ["Home & Garden", "Kitchen & Dining", "Home & Garden > Kitchen & Dining", "Mugs"]
    mug = {"listing": "enamel-mug", "title": "Enamel mug", "categories": kinds}
    small, large, picture, tea, *others = read(SHOPIFY)
    assert small == mug | {"id": "00731", "price": "15", "sale": ["12"], "product": "4006381333931"}
    assert large == mug | {"id": "ENAMEL-L", "price": "18"}
    assert (tea["id"], tea["categories"][0], "sale" in tea) == ("green-tea", "Food, Beverages & Tobacco", False)
    assert [picture, *others] == ["picture", "draft", "draft", "draft"]


def test_shopifys_newer_headings_and_sorted_rows_give_the_same(read):
    newer = {"Handle": "URL handle", "Variant SKU": "SKU", "Variant Price": "Price", "Variant Barcode": "Barcode"}
    newer |= {"Variant Compare At Price": "Compare-at price", "Published": "Published on online store"}
    assert read(renamed(SHOPIFY, **newer)) == read(SHOPIFY)
    first, *rows = csv.reader(io.StringIO(SHOPIFY))
    csv.writer(backwards := io.StringIO()).writerows([first, *rows[::-1]])
    assert read(backwards.getvalue()) == read(SHOPIFY)[::-1]


def test_a_markets_price_is_not_paired_with_the_shops_compare_at_price(read):
    small = read(SHOPIFY, columns={"Price / International": "price"})[0]
    assert (small["price"], "sale" in small) == ("14", False)


def test_a_woocommerce_variation_takes_its_parents_categories_and_state(read):
    red, parent, blue, beanie, *others = read(WOO)
    assert red == {
        "id": "HOODIE-RED",
        "title": "Hoodie - Red",
        "listing": "HOODIE",
        "price": "45",
        "categories": ["Clothing", "Hoodies", "Clothing > Hoodies", "Hats, scarves & more"],
        "sale": ["39.9", "2099-11-27T00:00:00Z", "2099-11-30T23:59:59Z"],
    }
    assert (blue["id"], beanie["sale"], beanie["product"]) == ("id:13", ["18"], "4006381333948")
    assert [parent, *others] == ["parent", "draft", "parent", "parent", "draft", "no_price"]


@pytest.mark.parametrize(
    "names",
    [
        "Typ|Artikelnummer|Name|Veröffentlicht|Datum, an dem Angebotspreis beginnt|Datum, an dem Angebotspreis endet"
        "|Angebotspreis|Regulärer Preis|Kategorien|Übergeordnetes Produkt",
        "Type|UGS|Nom|Publié|Date de début de promo|Date de fin de promo|Tarif promo|Tarif régulier|Catégories|Parent",
        "Tipo|SKU|Nombre|Publicado|Día en que empieza el precio rebajado|Día en que termina el precio rebajado"
        "|Precio rebajado|Precio normal|Categorías|Superior",
    ],
    ids=["de", "fr", "es"],
)
def test_woocommerces_translations_give_the_same(read, names):
    english = "Type|SKU|Name|Published|Date sale price starts|Date sale price ends|Sale price|Regular price|Categories"
    assert read(renamed(WOO, **dict(zip(f"{english}|Parent".split("|"), names.split("|"), strict=True)))) == read(WOO)


def test_a_google_feed_is_the_same_as_rss_atom_and_text(read):
    shoe, laces = read(GOOGLE)
    assert shoe == {
        "id": "TRAIL-42",
        "listing": "TRAIL",
        "title": "Trail shoe <42> & laces",
        "url": "https://shoes.example/trail?size=42&utm_source=google",
        "price": "89",
        "product": "4006381333955",
        "categories": ["Shoes", "Running", "Shoes > Running", "Outdoor"],
        "sale": ["69", "2099-11-26T23:00:00Z", "2099-11-30T22:59:00Z"],
    }
    assert (laces["price"], "sale" in laces) == ("3.5", False)
    atom = GOOGLE.replace("<rss", '<feed xmlns="http://www.w3.org/2005/Atom"').replace("</rss>", "</feed>")
    atom = atom.replace("<channel>", "").replace("</channel>", "").replace("<item>", "<entry><id>urn:1</id>")
    text = (
        "id\ttitle\tlink\tprice\tsale price\tsale_price_effective_date\tgtin\titem_group_id\tproduct_type\tshipping\n"
        f"TRAIL-42\t{shoe['title']}\t{shoe['url']}\t89.00 EUR\t69.00 EUR\t2099-11-27T00:00+0100/2099-11-30T23:59+0100"
        "\t4006381333955\tTRAIL\tShoes > Running, Outdoor\tDE:::4.95 EUR\n"
    )
    wide = GOOGLE.replace("UTF-8", "UTF-16").encode("utf-16")
    assert [read(each)[0] for each in (atom.replace("</item>", "</entry>"), text, f"\n{GOOGLE}", wide)] == [shoe] * 4


def test_a_barcode_is_read_in_any_number_format_and_a_placeholder_is_none(read):
    cells = ["4.006.381.333.931", "4006381333931.0", "n/a", "0000000000000", "#N/A", "4,00638E+12", "KB-1.0"]
    rows = read("id;price;EAN\n" + "".join(f"a;1;{cell}\n" for cell in cells))
    assert [row.get("product") for row in rows] == ["4006381333931"] * 2 + [None] * 4 + ["KB-1.0"]


def test_a_google_feed_needs_no_more_than_ids_and_prices(read):
    feed = '<rss xmlns:g="http://base.google.com/ns/1.0"><channel><item><g:id>a</g:id><g:price>5 EUR</g:price></item>'
    assert read(f"{feed}</channel></rss>") == [{"id": "a", "price": "5"}]


@pytest.mark.parametrize(
    "headings",
    [
        "Artikelnummer;Bezeichnung;Preis (EUR);Angebotspreis;Gültig bis;Kategorie;EAN",
        "Référence;Désignation;Prix TTC;Prix promo;Date de fin;Catégorie;Code-barres",
        "Referencia;Nombre;Precio en €;Precio de oferta;Válido hasta;Categoría;Código de barras",
    ],
)
def test_common_headings_are_known_in_german_french_and_spanish(read, headings):
    assert read(f"{headings}\n007;Tasse;9,90;7,90;31.01.2099;Küche;40063813\n") == [
        {
            "id": "007",
            "title": "Tasse",
            "price": "9.9",
            "categories": ["Küche"],
            "product": "40063813",
            "sale": ["7.9", "2099-02-01T00:00:00Z"],
        }
    ]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("id,price,sale_price\na,5,6\n", "is above the price"),
        ("id,price,sale_price,compare_at_price\na,5,4,6\n", "third price"),
        ("id,price,sale_price,sale_price_effective_date\na,5,4,2027-01-01\n", "is not a start and an end"),
        ("Handle,Variant SKU,Variant Price,Status\na,a,1,paused\n", "has the status “paused”"),
        ("Handle,Title,Variant SKU,Variant Price\nTotal,,,99\n", "is missing"),
        ("ID,SKU,Regular price\nTotal,,99\n", "is missing"),
        ("sku,percent\n,19\n", "is missing"),
    ],
)
def test_a_row_that_could_give_a_wrong_price_is_bad(read, content, said):
    found = read(content)[0]
    assert said in found


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("id,price,sale_price,Runs until\na,5,4,2027-01-01\n", "when a sale starts or ends"),
        (renamed(WOO, **{"Date sale price ends": "Einddatum actieprijs"}), "when a sale starts or ends"),
        (GOOGLE[:-30], "cut-off XML"),
        ('<?xml version="1.0"?><Workbook/>', "no RSS or Atom"),
    ],
    ids=range(4),
)
def test_a_file_that_would_lose_a_sales_end_or_its_own_is_refused(read, content, said):
    with pytest.raises(Permanent) as refused:
        read(content)
    assert said in refused.value.detail


def test_any_categories_are_read_back_as_they_were_written():
    chance = random.Random(1)
    for _ in range(500):
        names = list(
            {"".join(chance.choices('ab ,>|\\["', k=chance.randint(1, 4))) for _ in range(chance.randint(1, 3))}
        )
        assert categories.read(categories.write(names)) == names
