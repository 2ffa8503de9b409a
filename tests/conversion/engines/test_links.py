"""A document cannot make an engine fetch, read or run anything."""

import io

import docx
import pptx
import pypdfium2
import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn

from support import documents
from support.documents import open_document, word_with

SIZE = 'svg:width="5cm" svg:height="5cm"'


def linked_blip(owner, blip, url):
    del blip.attrib[qn("r:embed")]
    blip.set(qn("r:link"), owner.part.relate_to(url, RELATIONSHIP_TYPE.IMAGE, is_external=True))


def word_picture(at):
    document = docx.Document()
    shape = document.add_picture(io.BytesIO(documents.plain("blue")))
    linked_blip(document, shape._inline.xpath(".//a:blip")[0], f"{at}/canary.png")
    document.part.relate_to(f"{at}/canary.docx", f"{RELATIONSHIP_TYPE.IMAGE[:-5]}attachedTemplate", is_external=True)
    return documents.saved(document)


def slide_picture(at):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    shape = slide.shapes.add_picture(io.BytesIO(documents.plain("blue")), 0, 0)
    linked_blip(slide, shape.element.xpath(".//a:blip")[0], f"{at}/canary.png")
    return documents.saved(deck)


def field(code):
    parts = ['<w:fldChar w:fldCharType="begin"/>', f"<w:instrText>{code}</w:instrText>"]
    parts += ['<w:fldChar w:fldCharType="separate"/>', "<w:t>old</w:t>", '<w:fldChar w:fldCharType="end"/>']
    return "".join(f"<w:r>{part}</w:r>" for part in parts)


def framed(inner):
    return open_document("text", f"<text:p>a<draw:frame {SIZE}>{inner}</draw:frame></text:p>")


def cells(inner, before=""):
    row = f"<table:table-row><table:table-cell><text:p>a</text:p></table:table-cell>{inner}</table:table-row>"
    return open_document("spreadsheet", f'<table:table table:name="a">{before}{row}</table:table>')


def svg(at):
    return f"""<svg xmlns="http://www.w3.org/2000/svg" xmlns:x="http://www.w3.org/1999/xlink" width="99" height="99">
        <image x:href="{at}/canary.png" width="99" height="99"/></svg>"""


LINKS = {
    "word picture": word_picture,
    "slide picture": slide_picture,
    "word fields": lambda at: word_with(
        field(f'INCLUDETEXT "{at}/canary.txt"'),
        field(f'INCLUDEPICTURE "{at}/canary.png" \\d'),
        field(f'LINK Word.Document.12 "{at}/canary.docx" "" \\a \\r'),
        field(f'DDEAUTO soffice "{at}/canary.docx" a'),
    ),
    "rtf": lambda at: (
        (r'{\rtf1 a{\field{\*\fldinst INCLUDEPICTURE "URL" \\d}{\fldrslt}}}')
        .replace("URL", f"{at}/canary.png")
        .encode()
    ),
    "formulas": lambda at: documents.sheet(
        ["a", f'=_xlfn.WEBSERVICE("{at}/canary.txt")', f"=INDIRECT(\"'{at}/canary.xlsx'#$Sheet.A1\")"],
        [f'=DDE("soffice","{at}/canary.xlsx","Sheet.A1")'],
    ),
    "section": lambda at: open_document(
        "text",
        f"""<text:section text:name="s"><text:section-source xlink:href="{at}/canary.docx"/>
        <text:p>a</text:p></text:section>""",
    ),
    "picture": lambda at: framed(f'<draw:image xlink:href="{at}/canary.png"/>'),
    "object": lambda at: framed(f'<draw:object xlink:href="{at}/canary.docx"/>'),
    "floating frame": lambda at: framed(f'<draw:floating-frame xlink:href="{at}/canary.docx"/>'),
    "media": lambda at: framed(
        f'<draw:plugin xlink:href="{at}/canary.png" draw:mime-type="application/vnd.sun.star.media"/>'
    ),
    "svg": lambda at: open_document(
        "text",
        f'<text:p>a<draw:frame {SIZE}><draw:image xlink:href="a.svg"/></draw:frame></text:p>',
        **{"a.svg": svg(at)},
    ),
    "background": lambda at: open_document(
        "text",
        '<text:p text:style-name="p">a</text:p>',
        f"""<office:automatic-styles><style:style style:name="p" style:family="paragraph"><style:paragraph-properties>
        <style:background-image xlink:href="{at}/canary.png"/></style:paragraph-properties></style:style>
        </office:automatic-styles>""",
    ),
    "cell reference": lambda at: cells(f"""<table:table-cell table:formula="of:=['{at}/canary.xlsx'#$Sheet.A1]"/>"""),
    "linked sheet": lambda at: cells(
        "", f'<table:table-source xlink:href="{at}/canary.xlsx" table:table-name="Sheet"/>'
    ),
    "linked range": lambda at: cells(
        f"""<table:table-cell><table:cell-range-source table:name="A1" xlink:href="{at}/canary.xlsx"
        table:filter-name="Calc MS Excel 2007 XML" table:last-column-spanned="1" table:last-row-spanned="1"/>
        </table:table-cell>"""
    ),
    "web page": lambda at: (
        f"""<html xmlns:w="urn:schemas-microsoft-com:office:word"><link rel=stylesheet href="{at}/a.css">
        <body background="{at}/canary.png">a<img src="{at}/canary.png"><iframe src="{at}/canary.txt"></iframe>
        </body></html>""".encode()
    ),
}


def has_red(pdf):
    with pypdfium2.PdfDocument(pdf) as pages:
        colours = [colour for page in pages for _, colour in page.render().to_pil().convert("RGB").getcolors(1 << 20)]
    return any(red > 240 and green < 20 and blue < 20 for red, green, blue in colours)


@pytest.mark.parametrize("kind", LINKS)
def test_no_link_is_followed_to_the_network_or_to_a_local_file(api, mock, tmp_path, kind):
    canaries = {
        "txt": b"CANARY",
        "png": documents.plain("red"),
        "docx": documents.word("CANARY"),
        "xlsx": documents.sheet(["CANARY"]),
    }
    for suffix, data in canaries.items():
        (tmp_path / f"canary.{suffix}").write_bytes(data)
        mock.replies[f"/canary.{suffix}"] = [(200, {"Content-Length": str(len(data))}, data)]
    engines = {"word picture": ["rdocx", "oxide"], "slide picture": ["rpptx"]}.get(kind, [])
    for at in (mock.url, tmp_path.as_uri()):
        for engine in ("libreoffice", *engines):
            job = api.convert(api.send(LINKS[kind](at)), engine=engine)
            if job["error"]:
                assert engine != "libreoffice" or job["error"]["code"] == "blank_result"
                continue
            pdf = api.fetch(job["result"]["files"][0])
            assert ("CANARY" in str(documents.pages_of(pdf)), has_red(pdf)) == (False, False), (at, engine)
    assert mock.received == []


def test_no_link_in_a_binary_file_is_followed(api, tmp_path):
    (tmp_path / "canary.png").write_bytes(documents.plain("red"))
    at = tmp_path.as_uri()
    made = documents.resaved(tmp_path, {"a.odt": (LINKS["picture"](at), "doc")})
    assert "canary.png".encode("utf-16-le") in made["doc"] or b"canary.png" in made["doc"]
    assert not has_red(api.converted(made["doc"])["content"])


def test_no_macro_runs(api, tmp_path):
    library = 'xmlns:library="http://openoffice.org/2000/library" library:name="Standard"'
    parts = {
        "Basic/script-lc.xml": f"""<library:libraries {library}>
            <library:library library:name="Standard" library:link="false"/></library:libraries>""",
        "Basic/Standard/script-lb.xml": f"""<library:library {library}>
            <library:element library:name="M"/></library:library>""",
        "Basic/Standard/M.xml": f"""<script:module xmlns:script="http://openoffice.org/2000/script" script:name="M"
            script:language="StarBasic">Sub Main\nMkDir "{tmp_path}/ran"\nEnd Sub</script:module>""",
    }
    on_load = """<office:scripts><office:event-listeners><script:event-listener script:language="ooo:script"
        script:event-name="dom:load"
        xlink:href="vnd.sun.star.script:Standard.M.Main?language=Basic&amp;location=document"/>
        </office:event-listeners></office:scripts>"""
    assert api.printed(open_document("text", "<text:p>a</text:p>", on_load, **parts)) == "a"
    assert not (tmp_path / "ran").exists()
