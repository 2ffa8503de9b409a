"""A sheet's cells show all that they hold, in their own format."""

import struct

import pypdfium2
import pytest

from support import documents

NOTE = "Paid in full except for the deposit"


def cramped():
    with documents.workbook() as book:
        sheet, look = book.add_worksheet(), book.add_format
        sheet.write_row("A1", [f"{NOTE} left", 1])
        sheet.write_row("C2", [2, f"right {NOTE}"], look({"align": "right"}))
        sheet.write_row("E3", [3, f"both {NOTE} sides", 4], look({"align": "center"}))
        sheet.merge_range("H4:I4", f"{NOTE} {NOTE} merged", look())
        sheet.write("J5", f"{NOTE} {NOTE} low", look({"text_wrap": True}))
        sheet.set_row(4, 16)
        sheet.protect("sesame")
    return book.data


@pytest.fixture(scope="module")
def workbooks(tmp_path_factory):
    with documents.workbook() as book:
        book.add_worksheet().write("A1", 45726, book.add_format({"num_format": "yyyy-dd"}))
    files, folder = {"cramped.xlsx": cramped(), "date.xlsx": book.data}, tmp_path_factory.mktemp("workbooks")
    return {"xlsx": files} | documents.resaved_as(folder, ("xls", "ods"), files)


def visible_letters(pdf):
    """Those that leave ink where they stand. A PDF may hold text that its cell cuts off."""
    with pypdfium2.PdfDocument(pdf) as opened:
        page, found = opened[0], ""
        picture, letters, height = page.render(scale=3, grayscale=True).to_pil(), page.get_textpage(), page.get_height()
        for index in range(letters.count_chars()):
            left, bottom, right, top = letters.get_charbox(index)
            place = picture.convert("L").crop((3 * left, 3 * (height - top), 3 * right + 1, 3 * (height - bottom) + 1))
            found += letters.get_text_range(index, 1) * (place.getextrema()[0] < 200)
    return "".join(found.split())


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_no_neighbour_merged_cell_or_low_row_cuts_text_off(api, workbooks, kind):
    shown = visible_letters(api.converted(workbooks[kind]["cramped.xlsx"])["content"])
    for text in (f"{NOTE} left", f"right {NOTE}", f"both {NOTE} sides", f"{NOTE} {NOTE} merged", f"{NOTE} {NOTE} low"):
        assert text.replace(" ", "") in shown


def test_text_that_runs_over_empty_cells_stays_on_its_line(api):
    assert documents.pages_of(api.converted(documents.sheet([NOTE], [1, 2]))["content"]) == [f"{NOTE}\r\n1 2"]


def test_text_wraps_inside_a_print_area_and_what_is_not_printed_raises_no_alarm(api):
    with documents.workbook() as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", [NOTE, None, "outside"])
        sheet.write("A2", "masked", book.add_format({"num_format": ";;;"}))
        sheet.merge_range("A3:B3", "", book.add_format())
        sheet.write("B3", "covered")
        sheet.print_area("A1:B3")
    assert api.printed(book.data) == NOTE
    assert api.converted(book.data)["warnings"] == []


@pytest.mark.parametrize(
    ("font", "shown"),
    [
        ("Calibri", "2025年3月10日 2025年3月 3月10日 2025/3/10"),
        ("Yu Gothic", "2025年3月10日 R7.3.10 令和7年3月10日 2025/3/10"),
    ],
)
def test_built_in_east_asian_dates_follow_the_workbooks_language(api, font, shown):
    with documents.workbook() as book:
        for number in (31, 57, 58, 14):
            book.add_worksheet().write("A1", 45726, book.add_format({"num_format": number, "font_name": font}))
    assert api.printed(book.data).replace(" ", "").split("|") == shown.split()


def test_an_xls_file_has_them_too(api, workbooks):
    data = workbooks["xls"]["date.xlsx"]
    own = data[data.index(b"yyyy") - 5 :][:2] if b"yyyy" in data else data[data.index(b"YYYY") - 5 :][:2]
    style = b"\xe0\0\x14\0"  # a record that goes on with its font and its number format
    places = [at for at in range(len(data)) if data.startswith(style, at) and data[at + 6 : at + 8] == own]
    built_in = data[: places[-1] + 6] + struct.pack("<H", 31) + data[places[-1] + 8 :]
    assert api.printed(built_in).replace(" ", "") == "2025年3月10日"


def test_an_amount_is_written_in_chinese_numerals(api):
    with documents.workbook() as book:
        book.add_worksheet().write("A1", 3520, book.add_format({"num_format": "[DBNum2]General"}))
    for data in (book.data, documents.sheet(['=TEXT(3520,"[DBNum2]")'])):
        assert api.printed(data) == "叁仟伍佰贰拾"


def test_iferror_does_not_hide_a_function_that_libreoffice_lacks(api):
    data = documents.sheet(["=IFERROR(_xlfn.NOSUCH(1),0)", '=IFERROR(1/0,"no(ne)")'])
    assert api.printed(data) == "#NAME? no(ne)"
    assert [each["code"] for each in api.converted(data)["warnings"]] == ["formula_error"]


def test_a_header_shows_each_callers_own_name_for_the_file(api):
    with documents.workbook() as book:
        sheet = book.add_worksheet()
        sheet.set_header("&F")
        sheet.write("A1", "mugs")
    assert [api.printed(book.data, name) for name in ("May.xlsx", "June.xlsx")] == ["May.xlsx mugs", "June.xlsx mugs"]


def test_an_empty_cell_leaves_its_tab_in_text(api):
    text = api.converted(b"sku,note,quantity,price\na,,3,4\n,x,,5\n", "a.csv", to="text")["content"]
    assert text == b"sku\tnote\tquantity\tprice\na\t\t3\t4\n\tx\t\t5\n"


def test_the_print_area_that_speeds_up_layout_gives_the_pages_of_plain_libreoffice(api, tmp_path):
    with documents.workbook() as book:
        broken, charted, empty = (book.add_worksheet() for _ in range(3))
        broken.write_row("A1", ["one", "two", "three"])
        broken.set_v_pagebreaks([2])
        charted.write_column("A1", [1, 2, 3])
        (chart := book.add_chart({"type": "column"})).add_series({"values": "=Sheet2!$A$1:$A$3"})
        charted.insert_chart("A70", chart, {"x_scale": 0.5})
        empty.set_header("no page")
    plain = documents.resaved(tmp_path, {"plain.xlsx": (book.data, "pdf")})["pdf"]
    pages = documents.pages_of(api.converted(book.data)["content"])
    assert pages == documents.pages_of(plain)
    assert (pages[:2], len(pages)) == (["one two", "three"], 4)


def test_a_sheet_that_is_marked_as_not_printed_stays_so(api):
    cells = "<table:table-cell><text:p>{0}</text:p></table:table-cell>" * 2
    sheet = '<table:table table:name="{0}" table:print="{1}"><table:table-row>' + cells
    sheet += "</table:table-row></table:table>"
    workbook = documents.open_document("spreadsheet", sheet.format("shown", "true") + sheet.format("secret", "false"))
    (page,) = documents.pages_of(api.converted(workbook)["content"])
    assert "shown shown" in page
