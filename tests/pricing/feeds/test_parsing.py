"""Files as people save them give the same records as clean ones, or a message that names the cause."""

from datetime import UTC, date, datetime

import openpyxl
import pytest

from backroom.backbone.errors import Permanent
from backroom.pricing.feeds.options import FileOptions
from backroom.pricing.feeds.parsing import tables
from backroom.pricing.feeds.parsing.headers import header, unread_columns
from backroom.pricing.feeds.parsing.rows import RowReader
from support import documents

CLEAN = [
    {"id": "00501", "price": "1299", "title": "保温杯，大号"},
    {"id": "00502", "price": "4.2", "title": "陶瓷马克杯"},
]


@pytest.fixture
def read(tmp_path):
    def records(content, name="feed.csv", with_list=False, **given):
        (tmp_path / "source").write_bytes(content if isinstance(content, bytes) else content.encode())
        options = FileOptions(**given)
        found = header.find(tables.candidates(tmp_path / "source", name, options), name, options)
        unread_columns.refuse_risky(found, options)
        reader = RowReader(found, options, UTC, "CNY")
        rows = [reader.describe(row, row.fault) if row.fault else row.patch for row in reader]
        return found.list_name if with_list else rows

    return records


def test_a_default_for_categories_is_read_as_a_cell_is(read):
    (row,) = read("id,price\na,1", defaults={"categories": "Men > Shoes"})
    assert set(row["categories"]) == {"Men", "Shoes", "Men > Shoes"}


def workbook(*rows, formats=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell, form in (formats or {}).items():
        book.active[cell].number_format = form
    return documents.saved(book)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize(
    "text",
    [
        "id,price,title\n00501,1299.00,保温杯，大号\n00502,4.20,陶瓷马克杯",
        'Price list, 2027\n\n SKU ;Price (CNY);Name\r\n00501;"1.299,00";保温杯，大号\r\n'
        ";;\r\n 00502 ;4,20;陶瓷马克杯\r\n",
        'sep=,\n商品编号,价格,标题,\n="00501","￥1,299.00",保温杯，大号,\n'
        "商品编号,价格,标题,\n'00502,4.2元,陶瓷马克杯,\n",
        "title\tID\tPRICE\r保温杯，大号\t00501\t1 299\r陶瓷马克杯\t00502\t４．２\r",
    ],
)
def test_a_text_file_gives_the_same_records_however_it_was_saved(read, text, encoding):
    assert read(text.encode(encoding)) == CLEAN


def test_a_workbooks_cells_mean_what_they_show(read):
    rows = [
        ["Coupons"],
        ["id", "percent", "cap", "ends_at", "starts_at", "repeat"],
        [501, 0.15, 0.1 + 0.2, date(2027, 1, 31), datetime.fromisoformat("2027-01-01 09:00"), False],
    ]
    assert read(workbook(*rows, formats={"A3": "00000", "B3": "0%"}), list="coupons") == [
        {
            "id": "00501",
            "percent": "15",
            "cap": "0.3",
            "ends_at": "2027-02-01T00:00:00Z",
            "starts_at": "2027-01-01T09:00:00Z",
            "repeat": False,
        }
    ]


@pytest.mark.parametrize(
    ("row", "said"),
    [(["a", "=1+1"], "formula without a saved result"), (["a", "#N/A"], "#N/A"), ([10**17, 1], "rounded")],
)
def test_a_workbooks_cell_that_has_lost_its_value_is_refused(read, row, said):
    assert said in read(workbook(["id", "price"], row))[0]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1,299", "4,20"], {}, "1.299"),
        (["1,299", "4.20"], {}, "1299"),
        (["1.299", "4,20"], {}, "1299"),
        (["1.299"], {"decimal": ","}, "1299"),
        (["1.299"], {"defaults": {"currency": "KWD"}}, "1.299"),
        (["¥1,299"], {}, "1299"),
        (["1'299.50"], {}, "1299.5"),
        (["1,23,456"], {}, "123456"),
        (["1.299E+03"], {}, "1299"),
        (["0,125"], {}, "0.125"),
        (["12,- €"], {}, "12"),
        *(
            ([text], {}, "1299")
            for text in ("1 299 Kč", "1299 Ft", "kr. 1.299,00", "1.299,00 kr.", "1 299 ₴", "Rp1299")
        ),
        *(([text], {}, "0.5") for text in ("$.50", "S/ 0.50", "0,50 lei", "CHF 0.50", "₪0.5", "0.50 ر.س.\u200f")),
        *(([text], {}, "199") for text in ("CHF 199.–", "199:-", "199,00 SFr.", "199 Euro")),
        (["5 ft"], {}, "is not a number"),
        (
            ["1,299"],
            {},
            'row 2, column "price": “1,299” may be 1299 or 1.299; say which is the decimal mark with `decimal`',
        ),
        (["1.250", "4,20", "4.20"], {}, "may be 1.250 or 1250"),
        (["4,20"], {"decimal": "."}, "is not a number with the decimal mark"),
        (["1.000", "12.50"], {"defaults": {"currency": "JPY"}}, "may be 1.000 or 1000"),
        (["1,2,3"], {}, "is not a number"),
        (["-4"], {}, "must not be negative"),
        (["(4.20)"], {}, "is not a number"),
        (["5%"], {}, "is a percentage"),
        (["5k"], {}, "is not a number"),
    ],
)
def test_a_number_is_settled_by_its_file_or_refused(read, cells, options, expected):
    first = read("id;price\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells)), **options)[0]
    assert first["price"] == expected if isinstance(first, dict) else expected in first and not expected[0].isdigit()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        *(
            ([text], "2027-02-01T00:00:00Z")
            for text in ("2027/2/1", "01.02.2027", "2027年2月1日", "Feb 1, 2027", "1-Feb-27", "20270201", "46419")
        ),
        (["01/02/2027", "31/01/2027"], "2027-02-01T00:00:00Z"),
        (["01/02/27 3:30 PM", "1/31/27"], "2027-01-02T15:30:00Z"),
        (["2027-02-01 08:00 UTC+8"], "2027-02-01T00:00:00Z"),
        (["2027年2月1日 下午3:30"], "2027-02-01T15:30:00Z"),
        (["01/02/2027"], "may be 2027-02-01 or 2027-01-02"),
        *(
            ([text], "is not a date")
            for text in ("Feb 2027", "2027-13-01", "30.02.2027", "2027-02-01 08:00 CST", "soon")
        ),
    ],
)
def test_a_date_is_settled_by_its_file_or_refused(read, cells, expected):
    first = read("id;starts_at\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells)), list="coupons")[0]
    assert expected in (first["starts_at"] if isinstance(first, dict) else first)


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("a,4,20", "more cells than the header"),
        ("1.10101E+17,1", "rounded"),
        ("1E+17,1", "rounded"),
        ("Total,9", "totals"),
        (",1", "it is missing"),
        ('"a\nb",3', "line break"),
    ],
)
def test_a_row_that_would_be_misread_is_refused(read, row, said):
    assert said in read(f"id,price\n{row}\n")[0]


@pytest.mark.parametrize(
    ("columns", "name", "expected"),
    [
        ("sku,price", "a.csv", "skus"),
        ("id,price", "a.csv", "skus"),
        ("id,sku,price", "sale.csv", "activities"),
        ("id,sku,price,ends_at", "a.csv", "activities"),
        ("coupon,scope,target", "blockbuster exclusives.csv", "relations"),
        ("id,layer,amount", "a.csv", "coupons"),
        ("coupon,scope,target", "a.csv", "relations"),
        ("coupon,scope,target", "Blocked coupons.csv", "blocks"),
        ("sku,percent", "a.csv", "taxes"),
        ("shop,amount", "a.csv", "freights"),
    ],
)
def test_the_columns_tell_the_list(read, columns, name, expected):
    assert read(columns, name, with_list=True) == expected


@pytest.mark.parametrize(
    ("content", "options", "said"),
    [
        ("", {}, "has no header"),
        ("Nr,Preis\n1,2", {}, "has no header"),
        ("coupon,layer,amount,Minimum spend,Expiry date\na,gift,1,5,", {}, '"Minimum spend" (perhaps min_spend), "Exp'),
        ("id,sku,price,ends_at,Members only\na,b,1,,x", {}, '"Members only" would not be read'),
        ("shop,amount,Free above\na,1,50", {}, '"Free above"'),
        ("sku,percent,inclusive\na,19,yes", {}, '"inclusive"'),
        *(
            (f"id,price,{name}\na,2,1", {}, f'"{name}" may hold a price')
            for name in ("member_price", "ClubPrice", "Händlerpreis", "Discount %", "促销价", "Waluta", "Sale", "MSRP")
        ),
        ("id,price,Pénznem\na,399,HUF", {}, '"Pénznem" may hold a price or a currency'),
        *(
            (f"{columns}\n", {}, "given what it has in brackets")
            for columns in ("id,layer,Amount (%)", "id,layer,Percent (€)", "sku,Percent (included)", "id,Price (p)")
        ),
        ("id,Price (all)\na,1", {}, "given what it has in brackets"),
        ("id,sku,price,Start date (PST)\n", {}, "the zone as `time_zone`"),
        ("id,price,Now\na,2,€1.50", {}, '"Now" may hold a price'),
        ("id,title\na,b", {}, "could be skus or coupons or activities"),
        ("sku,price,starts_at\na,1,2027-01-01", {}, "activities need an id"),
        ("ID,SKU,Name,Price\n17,a,Shirt,1", {}, "could be skus or activities"),
        ("id,价格(分)\na,1299", {}, "whole units"),
        ('id,price,title\na,1,"Big sale\nb,2,x\nc,3,24"\n', {}, "row 2 opens a quotation mark"),
        ("id,price,Price\na,1,2", {}, "columns 2 and 3 are both `price`"),
        ("id,price\na,1", {"columns": {"Preis": "price"}}, '"Preis"'),
        ("id,price\na,1", {"defaults": {"layer": "gift"}}, "which skus do not have"),
        ("id,price,sale_price\na,,1", {"defaults": {"price": "4,20"}}, "the default price, “4,20”, must be"),
        (b"\x1f\x8b\x08\x00cut", {}, "cut-off gzip"),
        (documents.word("a"), {}, "neither CSV nor XLSX"),
        (workbook(["id", "price"])[:3000], {}, "damaged"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(read, content, options, said):
    with pytest.raises(Permanent) as refused:
        read(content, **options)
    assert said in refused.value.detail


@pytest.mark.parametrize(
    ("title", "encoding"), [("Köln", "cp1252"), ("旗舰店", "gbk"), ("é", "utf-8"), ("杯", "utf-16")]
)
@pytest.mark.parametrize("plain_rows", [0, 1200])
def test_one_word_tells_the_encoding_however_late_it_comes(read, title, encoding, plain_rows):
    text = "id,price,title\n" + f"a,1,{'x' * 999}\n" * plain_rows + f"b,1,{title}\n"
    assert read(text.encode(encoding))[-1]["title"] == title


def test_a_row_that_is_cut_off_or_split_is_refused_but_a_short_or_long_one_is_not(read):
    rows = read('id,price,title\na,1\nb,2,"two, or\nmore, lines",\nc,1,299.00,\nd,12')
    assert [row["title"] for row in rows[:2]] == [None, "two, or\nmore, lines"]
    assert ("more cells than the header" in rows[2], "cut off" in rows[3]) == (True, True)


def test_each_rows_own_currency_says_whether_it_has_three_decimals(read):
    dinars, euros = read("id;price;currency\na;1.250;KWD\nb;1.200;EUR\n")
    assert (dinars["price"], "may be" in euros) == ("1.25", True)


def test_a_year_that_may_come_first_is_refused(read):
    year = datetime.now(UTC).year % 100
    assert "may be" in read(f"id;starts_at\na;{year}/01/15\n", list="coupons")[0]


def test_a_merged_cell_counts_for_each_of_its_rows(read):
    book = openpyxl.Workbook()
    for row in (["id", "price", "shop"], ["a", 1, "one"], ["b", 2], ["c", 3]):
        book.active.append(row)
    book.active.merge_cells("C2:C3")
    assert [row["shop"] for row in read(documents.saved(book))] == ["one", "one", None]


def test_columns_that_are_mapped_named_as_ignored_or_harmless_are_taken(read):
    feed = "id,layer,amount,Minimum spend,Owner,error\na,gift,1,50,Sales,\n"
    assert read(feed, columns={"minimum spend": "min_spend", "Owner": None})[0]["min_spend"] == "50"
    assert read("id,price,Sales rank,Net weight,Size\na,1,3,2 kg,500 ml\n") == [{"id": "a", "price": "1"}]
    assert read("id,Price (net),Special features,Sale unit,Valutazione\na,1,waterproof,piece,5\n")[0]["price"] == "1"
    assert read("shop,amount,Note\na,1,by post\n") == [{"shop": "a", "amount": "1"}]


def test_a_coupons_value_under_no_heading_is_refused(read):
    assert "column 4, which has no heading" in read("id,layer,amount,\na,gift,1,50\n")[0]


def test_a_file_whose_name_speaks_of_exclusions_is_not_taken_for_relations(read):
    with pytest.raises(Permanent) as refused:
        read("coupon,scope,target\n", "excluded products.csv")
    assert "say which with `list`" in refused.value.detail


def test_a_file_whose_encoding_is_unclear_asks_for_it(read):
    content = "id,price,title\na,1,Peña\n".encode("cp1252")
    with pytest.raises(Permanent) as refused:
        read(content)
    assert "say which with `encoding`" in refused.value.detail
    assert read(content, encoding="cp1252")[0]["title"] == "Peña"


@pytest.mark.parametrize(
    ("content", "options", "path"),
    [
        ("id,sku,price\nA,B,1\n", {}, "list"),
        ("id,price,Club price\nA,2,1\n", {}, "columns"),
        ("id,price\nA,2\n", {"defaults": {"colour": "red"}}, "defaults"),
        (workbook(["id", "price"]), {"sheet": "Absent"}, "sheet"),
    ],
    ids=["list", "columns", "defaults", "sheet"],
)
def test_a_file_that_needs_an_option_names_it_in_the_path_and_not_in_the_text(read, content, options, path):
    with pytest.raises(Permanent) as refusal:
        read(content, **options)
    assert refusal.value.errors[0].path == path
    assert "`" not in refusal.value.errors[0].detail
