"""A Word file prints as in Word: its tracked changes, fields, forms and equations."""

import ctypes
import io
import re
from datetime import UTC, datetime

import docx
import pypdfium2
import pytest

from support import documents
from support.word_markup import (
    CHANGE,
    PAGE_BREAK,
    RED,
    bookmark,
    document,
    field,
    footnote,
    paragraph,
    run,
    table,
    text_box,
    tracked,
)

EQUATION = "<m:oMath><m:r><m:t>A=π</m:t></m:r></m:oMath>"


def clause(*content, mark=""):
    return paragraph(*content, style="ListNumber", mark=mark)


def condition(result):
    return field('IF 1 = 2 "wrong" "stale"', result)


CONTRACT = document(
    clause("Delivery"),
    clause(tracked("del", "Penalty"), mark="del"),
    clause(tracked("del", "Fine"), mark="del"),
    clause(tracked("del", "Late "), "Payment"),
    table(("", clause("Warranty")), (f"<w:del {CHANGE}/>", clause(tracked("del", "Row")))),
    clause("Term"),
)
REFERENCES = document(
    paragraph(bookmark("state", "Draft"), " was ", field("REF state \\h", "Draft")),
    footer=paragraph(field("PAGE", "7"), " of ", field("NUMPAGES", "8")),
)


@pytest.fixture(scope="module")
def older(tmp_path_factory):
    files = {"contract.docx": CONTRACT, "references.docx": REFERENCES, "area.docx": document(paragraph(EQUATION))}
    folder = tmp_path_factory.mktemp("older")
    return {"docx": files} | documents.resaved_as(folder, ("doc", "rtf", "odt"), files)


def printed(api, data):
    """Its words, which came with no warning."""
    result = api.converted(data, engine="libreoffice")
    assert [each for each in result["warnings"] if each["code"] != "font_substituted"] == []
    return " ".join(re.sub(r"\.{3,}", " ", " | ".join(documents.pages_of(result["content"]))).split())


@pytest.mark.parametrize("kind", ["docx", "doc", "rtf", "odt"])
def test_deleted_clauses_are_not_counted(api, older, kind):
    assert printed(api, older[kind]["contract.docx"]) == "1. Delivery 2. Payment 3. Warranty 4. Term"


def test_moves_joined_paragraphs_rows_and_footnotes_are_final_too(api):
    data = document(
        clause(tracked("moveFrom", "Notice"), mark="moveFrom"),
        clause("Pay", mark="del"),
        clause("ment", f"<w:del {CHANGE}>{footnote(1)}</w:del>", footnote(2)),
        clause(tracked("moveTo", "Notice"), mark="moveTo"),
        clause(tracked("del", "Penalty"), mark="del"),
        table(("", clause("Kept")), (f"<w:del {CHANGE}/>", clause(tracked("del", "Row")))),
        clause("Warranty"),
        clause(tracked("del", "Term"), mark="del"),
        paragraph("Signed"),
        footnotes=[paragraph("Struck"), paragraph(" Net")],
    )
    assert printed(api, data) == "1. Payment1 2. Notice 3. Kept 4. Warranty Signed 1 Net"


def test_a_last_section_of_only_a_table_keeps_its_landscape_page(api):
    report, saved = docx.Document(), io.BytesIO()
    report.add_paragraph("Summary")
    section = report.add_section()
    section.page_width, section.page_height = section.page_height, section.page_width
    report.add_table(1, 8).cell(0, 7).text = "Total"
    report.save(saved)
    assert printed(api, saved.getvalue()) == "Summary | Total"


def test_fields_keep_their_saved_text_wherever_they_are_and_pages_are_counted(api):
    data = document(
        paragraph("Dear ", field(["IF ", field("MERGEFIELD Sex", "F"), ' = "F" "Madam" "Sir"'], "Madam"), footnote(1)),
        paragraph(
            f'<w:fldSimple w:instr="REF gone">{run("simple")}</w:fldSimple>', condition(""), field("MERGEFIELD a")
        ),
        paragraph(
            field(['IF 1 = 2 "two', f"{run('')}</w:p><w:p>", 'lines" "one"'], "one"),
            text_box(paragraph(condition("box"))),
        ),
        paragraph(field("DATE", "3 March 2020", 'w:fldLock="1"'), " on page ", field("PAGEREF end \\h", "9")),
        PAGE_BREAK,
        paragraph(bookmark("end", "End"), " ", field("REF end \\h", "Saved"), " ", field("SEQ Table")),
        footer=paragraph(condition("Foot"), " ", field("PAGE", "7"), "/", field("NUMPAGES", "8")),
        footnotes=[paragraph(condition(" Note"))],
    )
    assert (
        printed(api, data) == "Dear Madam1 simple one box 3 March 2020 on page 2 1 Note Foot 1/2 | End Saved 1 Foot 2/2"
    )


@pytest.mark.parametrize("kind", ["doc", "rtf"])
def test_fields_of_older_files_keep_their_saved_text(api, older, kind):
    old, new = (word.encode("utf-16-le" if kind == "doc" else "ascii") for word in ("Draft", "Final"))
    assert printed(api, older[kind]["references.docx"].replace(old, new, 1)) == "Final was Draft 1 of 1"


def test_words_own_rtf_has_nested_fields_and_deleted_rows(api):
    data = rb"""{\rtf1\ansi Dear\~
{\field{\*\fldinst {IF {\field{\*\fldinst MERGEFIELD S}{\fldrslt F}} = "F" "Madam" "Sir"}}
{\fldrslt {\b Madam}}} {\field\fldlock{\*\fldinst DATE}{\fldrslt 1999}} \v secret\v0 Pay{\deleted gone\par}ment\par
\trowd\cellx2000\intbl one\cell\row\trowd\cellx2000\intbl{\deleted two\cell}\row\pard
{\field{\*\fldinst FORMCHECKBOX {\*\formfield{\ffres25\ffdefres1}}}{\fldrslt }}\par}"""
    assert printed(api, data) == "Dear Madam 1999 Payment one ☒"


def test_a_date_that_is_not_locked_is_todays(api):
    before = datetime.now(UTC).year
    assert before <= int(printed(api, document(paragraph(field('DATE \\@ "yyyy"', "1999"))))) <= before + 1


def test_a_footer_that_cannot_follow_the_page_is_named(api):
    last = field(["IF ", field("PAGE", "1"), " = ", field("NUMPAGES", "2"), ' "End" "More"'], "More")
    warnings = api.converted(document(PAGE_BREAK, paragraph("a"), footer=paragraph(last)))["warnings"]
    assert "field_not_updated" in [each["code"] for each in warnings]


@pytest.mark.parametrize(
    ("contents", "settings", "first"),
    [
        (field("TOC \\o", "Old 9", 'w:dirty="true"'), "", "Price 1 Term 2"),
        (field("TOC \\o", "Old 9"), '<w:updateFields w:val="true"/>', "Price 1 Term 2"),
        (field("TOC \\o", "Right-click to update") + run("after"), "", "Price 1 Term 2 after"),
        ('<w:fldSimple w:instr="TOC \\o"/>', "", "Price 1 Term 2"),
        (field("TOC \\o", run("As typed ") + field("PAGEREF term \\h", "9")), "", "As typed 2"),
    ],
    ids=["dirty", "updateFields", "placeholder", "empty", "saved"],
)
def test_a_table_of_contents_is_built_if_it_asks_for_that_and_else_gets_the_right_pages(api, contents, settings, first):
    headings = paragraph("Price", style="Heading1"), PAGE_BREAK, paragraph(bookmark("term", "Term"), style="Heading1")
    assert printed(api, document(paragraph(contents), *headings, settings=settings)) == f"{first} Price | Term"


def red_text(pdf):
    found = ""
    with pypdfium2.PdfDocument(pdf) as opened:
        letters = opened[0].get_textpage()
        for index in range(letters.count_chars()):
            colour = [ctypes.c_uint() for _ in range(4)]
            pypdfium2.raw.FPDFText_GetFillColor(letters, index, *colour)
            found += letters.get_text_range(index, 1) * ([each.value for each in colour[:3]] == [255, 0, 0])
    return "".join(found.split())


def test_a_form_shows_its_answers_in_their_own_format(api):
    choices = '<w:result w:val="1"/><w:listEntry w:val="No"/><w:listEntry w:val="Yes"/>'
    bound = """<w:dataBinding w:prefixMappings="xmlns:d='http://purl.org/dc/elements/1.1/'" w:xpath="/*/d:creator"/>"""
    data = document(
        paragraph(f"<w:sdt><w:sdtPr><w:text/></w:sdtPr><w:sdtContent>{run('Łukasz', RED)}</w:sdtContent></w:sdt>"),
        paragraph(field("FORMTEXT", "Gold", data="<w:ffData><w:textInput/></w:ffData>", look=RED)),
        paragraph(field("FORMDROPDOWN", data=f"<w:ffData><w:ddList>{choices}</w:ddList></w:ffData>")),
        paragraph(field("FORMCHECKBOX", data="<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>")),
        paragraph(f"<w:sdt><w:sdtPr>{bound}<w:text/></w:sdtPr><w:sdtContent>{run('[Author]')}</w:sdtContent></w:sdt>"),
    )
    assert printed(api, data) == "Łukasz Gold Yes ☒ python-docx"
    assert red_text(api.converted(data, engine="libreoffice")["content"]) == "ŁukaszGold"


@pytest.mark.parametrize("kind", ["docx", "rtf", "odt"])
def test_an_equation_is_drawn(api, older, kind):
    assert printed(api, older[kind]["area.docx"]).replace(" ", "") == "A=π"


@pytest.mark.parametrize("typed", ["P(A|B)=50%", "|x|≤1,000.5", "=R&D+", "x∈[0,1)", "in{a,b}"])
def test_an_equations_text_is_not_taken_for_libreoffices_formula_language(api, typed):
    data = document(paragraph(EQUATION.replace("A=π", typed.replace("&", "&amp;"))))
    assert "".join(printed(api, data).split()) == typed


def test_a_table_of_figures_finds_its_captions(api):
    caption = paragraph("Figure ", field("SEQ Figure \\* ARABIC", "1"), " Sales", style="Caption")
    data = document(paragraph(field('TOC \\c "Figure"', "Old 9", 'w:dirty="1"')), PAGE_BREAK, caption)
    assert printed(api, data) == "Figure 1 Sales 2 | Figure 1 Sales"


def test_fields_without_a_result_are_drawn_or_named(api):
    drawn = field("EQ \\f(1,3)"), " ", field("EQ \\o\\ac(○,2)"), " ", field("PAGE \\* ArabicDash", "9")
    assert sorted(printed(api, document(paragraph(*drawn))).split()) == ["-", "-", "1", "1/3", "②"]
    warnings = api.converted(document(paragraph("a", field("LISTNUM"), field('PAGE \\# "000"', "9"))))["warnings"]
    assert [each["detail"].split('"')[1] for each in warnings if each["code"] == "field_not_updated"] == [
        "LISTNUM",
        "PAGE",
    ]


def test_a_tick_typed_in_wingdings_is_no_letter(api):
    tick = run("ü", '<w:rPr><w:rFonts w:ascii="Wingdings" w:hAnsi="Wingdings"/></w:rPr>')
    symbol = '<w:r><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>'
    typed, inserted = (api.converted(document(paragraph("Done", each)), to="png") for each in (tick, symbol))
    assert typed["content"] == inserted["content"]


def test_words_that_libreoffice_leaves_out_are_named(api):
    overfull = text_box("".join(paragraph(line) for line in ["Fits", *["filler"] * 90, "Deposit"]))
    warnings = api.converted(document(paragraph("Terms", overfull)))["warnings"]
    assert '"Deposit"' in next(each["detail"] for each in warnings if each["code"] == "lost_text")


def test_scripts_that_a_pdf_does_not_give_back_raise_no_alarm(api):
    lines = ["नमस्ते क्षत्रिय", "السلام عليكم", "Tiếng Việt ṭīkā", run("straße 5 µm", "<w:rPr><w:caps/></w:rPr>"), "End"]
    assert printed(api, document(*map(paragraph, lines))).endswith("End")
