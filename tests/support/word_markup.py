"""The XML of Word's fields and tracked changes, and documents made of it."""

import docx
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from support.documents import saved

_SPACES = nsdecls("w", "r", "m") + ' xmlns:v="urn:schemas-microsoft-com:vml"'
CHANGE = 'w:id="1" w:author="a" w:date="2020-01-01T00:00:00Z"'
PAGE_BREAK = '<w:p><w:r><w:br w:type="page"/></w:r></w:p>'
RED = '<w:rPr><w:b/><w:color w:val="FF0000"/></w:rPr>'


def run(text, look=""):
    return f'<w:r>{look}<w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*content, style="Normal", mark=""):
    """Plain strings become runs. `mark` is how its end was tracked, such as "del"."""
    tracked = f"<w:rPr><w:{mark} {CHANGE}/></w:rPr>" if mark else ""
    runs = "".join(each if each.startswith("<") else run(each) for each in content)
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{tracked}</w:pPr>{runs}</w:p>'


def tracked(kind, text):
    content = run(text).replace("w:t", "w:delText") if kind == "del" else run(text)
    return f"<w:{kind} {CHANGE}>{content}</w:{kind}>"


def field(code, result=None, flags="", data="", look=""):
    """`code` is a string, or a list of strings and inner fields."""
    parts = "".join(
        each.replace("w:t ", "w:instrText ").replace("w:t>", "w:instrText>")
        for each in (
            part if part.startswith("<") else run(part) for part in ([code] if isinstance(code, str) else code)
        )
    )
    if result is not None:
        parts += '<w:r><w:fldChar w:fldCharType="separate"/></w:r>' + (result if "<" in result else run(result, look))
    begin = f'<w:r><w:fldChar w:fldCharType="begin" {flags}>{data}</w:fldChar></w:r>'
    return f'{begin}{parts}<w:r><w:fldChar w:fldCharType="end"/></w:r>'


def bookmark(name, text):
    number = sum(map(ord, name))
    return f'<w:bookmarkStart w:id="{number}" w:name="{name}"/>{run(text)}<w:bookmarkEnd w:id="{number}"/>'


def table(*rows):
    """Each row is its properties and its one paragraph."""
    cells = "".join(f"<w:tr><w:trPr>{own}</w:trPr><w:tc>{content}</w:tc></w:tr>" for own, content in rows)
    size = '<w:tblPr><w:tblW w:w="4000" w:type="dxa"/></w:tblPr><w:tblGrid><w:gridCol w:w="4000"/></w:tblGrid>'
    return f"<w:tbl>{size}{cells}</w:tbl>"


def text_box(content):
    box = f"<v:textbox><w:txbxContent>{content}</w:txbxContent></v:textbox>"
    return f'<w:r><w:pict><v:rect style="width:200pt;height:40pt">{box}</v:rect></w:pict></w:r>'


def footnote(number):
    return f'<w:r><w:footnoteReference w:id="{number}"/></w:r>'


def document(*blocks, footer="", footnotes=(), settings=""):
    made = docx.Document()
    made.element.body[0:0] = _elements("".join(blocks))
    made.settings.element.extend(_elements(settings))
    if footer:
        made.sections[0].footer.paragraphs[0]._p.getparent()[:] = _elements(footer)
    if footnotes:
        lines = "".join(
            f'<w:footnote w:type="{kind}" w:id="{at}"><w:p/></w:footnote>'
            for at, kind in enumerate(("separator", "continuationSeparator"), -1)
        )
        notes = "".join(f'<w:footnote w:id="{at}">{note}</w:footnote>' for at, note in enumerate(footnotes, 1))
        media = "application/vnd.openxmlformats-officedocument.wordprocessingml.footnotes+xml"
        part = Part(
            PackURI("/word/footnotes.xml"), media, f"<w:footnotes {_SPACES}>{lines}{notes}</w:footnotes>".encode()
        )
        made.part.relate_to(part, docx.opc.constants.RELATIONSHIP_TYPE.FOOTNOTES)
    return saved(made)


def _elements(xml):
    return list(parse_xml(f"<w:body {_SPACES}>{xml}</w:body>"))
