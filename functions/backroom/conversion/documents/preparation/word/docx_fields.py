"""Replaces each field of a docx file by its saved result, unless the engine should recalculate it."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import Any

from backroom.conversion.documents.packages import attribute, is_on, name
from backroom.conversion.documents.preparation import office_xml
from backroom.conversion.documents.preparation.word.fields import Field


@dataclass
class _DocxField(Field):
    """A field and its XML elements. `markup` holds its begin, separate and end marks, and everything in its code."""

    markup: list[Any] = field(default_factory=list)
    shown: list[Any] = field(default_factory=list)  # the text and paragraph elements of the field's result


@dataclass(frozen=True)
class Context:
    bookmarks: Container[str]
    update_all: bool
    has_one_section: bool


def resolve(root: Any, context: Context) -> list[str]:
    """Edit the fields under `root` in place. Returns the names of those that will print differently than in Word."""
    for simple in list(root.iter("{*}fldSimple")):
        _expand_simple_field(simple)
    fields = [found for story in [root, *root.iter("{*}txbxContent")] for found in _fields(story)]
    for found in fields:
        found.dirty |= context.update_all
    # If a table of figures will be rebuilt, the captions' SEQ fields must stay fields, because it is built from them.
    lists_captions = any(
        each.name == "TOC" and re.search(r"\\[ac]\b", each.code) and each.is_recalculated(()) for each in fields
    )
    wrong_fields = []
    for found in fields:
        found.dirty |= lists_captions and found.name == "SEQ"
        if (text := _as_text(found)) is not None:
            found.markup[0].addprevious(office_xml.text(found.markup[0], text))
            _remove(found.markup)
            continue
        if found.is_recalculated(context.bookmarks):
            _adapt(found, context)
        elif found.name == "REF" and "\\h" in found.code and found.bookmark in context.bookmarks:
            _replace_code(found, f'HYPERLINK \\l "{found.code.split()[1]}"')
        else:
            _remove(found.markup + _link_styles(found))
        differs_by_page = found.differs_by_page or (found.name == "SECTIONPAGES" and not context.has_one_section)
        if found.is_unsupported or (name(root) in ("hdr", "ftr") and differs_by_page):
            wrong_fields.append(found.name)
    return wrong_fields


def _as_text(found: _DocxField) -> str | None:
    """The text to print for a field whose content is in its code or form data, such as a check box. Otherwise None."""
    if found.name in ("FORMCHECKBOX", "FORMDROPDOWN"):
        return _form_answer(found.markup[0])
    if found.name == "MACROBUTTON" and found.result is None:
        return "".join(found.code.split(None, 2)[2:])
    if fraction := re.fullmatch(r"(?i)\s*EQ\s*\\f\s*\((\w+)[,;]\s*(\w+)\)\s*", found.code):
        return f"{fraction[1]}/{fraction[2]}"
    if circled := re.fullmatch(r"(?i)\s*EQ\s*\\o\s*\\ac\s*\(○[,;](\w+)\)\s*", found.code):
        number = int(circled[1]) if circled[1].isdecimal() else 0
        return chr(ord("①") + number - 1) if 1 <= number <= 20 else f"({circled[1]})"
    return None


def _adapt(found: _DocxField, context: Context) -> None:
    """Rewrite a field into a form that LibreOffice calculates correctly."""
    if found.name == "SECTIONPAGES" and context.has_one_section:
        _replace_code(found, re.sub("(?i)SECTIONPAGES", "NUMPAGES", found.code))
    elif found.name == "SEQ" and "\\*" not in found.code:  # LibreOffice has no default number style
        _replace_code(found, f"{found.code} \\* ARABIC")
    elif found.name in ("DATE", "TIME") and "EEEE" in found.code:  # LibreOffice would print this Chinese year twice
        _replace_code(found, found.code.replace("EEEE", "EE"))
    elif found.name == "PAGE" and "ArabicDash" in found.code:
        _replace_code(found, "PAGE")
        found.markup[0].addprevious(office_xml.text(found.markup[0], "- "))
        found.markup[-1].addnext(office_xml.text(found.markup[0], " -"))
    elif found.name in ("TOC", "INDEX"):
        _isolate_table_of_contents(found)


def _expand_simple_field(simple: Any) -> None:
    """Rewrite a fldSimple element as a complex field, so that there is only one kind to handle."""

    def run(child: str, **attributes: str) -> Any:
        made = simple.makeelement(office_xml.tag(simple, "r"))
        made.extend(each.__copy__() for each in simple.findall("{*}r/{*}rPr")[:1])
        named = {office_xml.tag(simple, key): value for key, value in attributes.items() if value}
        made.append(simple.makeelement(office_xml.tag(simple, child), named))
        return made

    begin = run("fldChar", fldCharType="begin", fldLock=attribute(simple, "fldLock"), dirty=attribute(simple, "dirty"))
    code = run("instrText")
    code[-1].text = attribute(simple, "instr")
    result = [run("fldChar", fldCharType="separate"), *simple] if len(simple) else []
    office_xml.replace(simple, [begin, code, *result, run("fldChar", fldCharType="end")])


def _fields(story: Any) -> Iterator[_DocxField]:
    """The story's fields, with nested ones before the field around them."""
    if story.find(".//{*}fldChar") is None:
        return
    stack: list[_DocxField] = []
    for element in _in_reading_order(story):
        kind = name(element)
        mark = attribute(element, "fldCharType") if kind == "fldChar" else ""
        if mark == "begin":
            stack.append(
                _DocxField(locked=is_on(attribute(element, "fldLock")), dirty=is_on(attribute(element, "dirty")))
            )
        if not stack:
            continue
        in_code = [each for each in stack if each.result is None]
        for each in in_code if not mark or stack[-1].result is None else [*in_code, stack[-1]]:
            each.markup.append(element)
        if mark == "separate":
            stack[-1].result = stack[-1].result or ""
        elif mark == "end":
            yield (ended := stack.pop())
            if stack and stack[-1].result is None:
                stack[-1].code += f" {ended.code} "
        elif kind == "instrText" and stack[-1].result is None:
            stack[-1].code += element.text or ""
        elif kind in ("t", "p") and not in_code:
            for each in stack:
                each.shown.append(element)
                each.result = (each.result or "") + ("\n" if kind == "p" else element.text or "")


def _in_reading_order(parent: Any) -> Iterator[Any]:
    """The contents of runs. Each paragraph and table comes after its own contents, and text boxes are left out."""
    for child in parent:
        kind = name(child)
        if kind == "r":
            yield from (each for each in child if name(each) != "rPr")
        elif not kind.endswith("Pr"):
            yield from _in_reading_order(child)
            if kind in ("p", "tbl"):
                yield child


def _remove(markup: list[Any]) -> None:
    for element in markup:
        if name(element) != "p":
            office_xml.remove(element)
    for element in markup:
        if name(element) == "p" and element.getparent() is not None:
            office_xml.remove_paragraph_mark(element)


def _link_styles(found: _DocxField) -> list[Any]:
    """The link styles in a table of contents. They get removed, because Word prints its entries as plain text."""
    runs = [each.getparent() for each in found.shown if found.name == "TOC" and name(each) == "t"]
    return [style for run in runs if name(run.getparent()) == "hyperlink" for style in run.findall("*/{*}rStyle")]


def _isolate_table_of_contents(found: _DocxField) -> None:
    """Give a table of contents an empty result if it has none, and move any text after it to a new paragraph.

    LibreOffice needs the field to have a result, and overwrites the rest of its paragraph on updating it.
    """
    end = found.markup[-1]
    run = end.getparent()
    if found.result is None:
        end.addprevious(end.makeelement(end.tag, {office_xml.tag(end, "fldCharType"): "separate"}))
        end.addprevious(office_xml.text(end, " "))
    rest = list(run.itersiblings())
    if name(run.getparent()) == "p" and any(each.find(".//{*}t") is not None for each in rest):
        run.getparent().addnext(following := run.makeelement(office_xml.tag(run, "p")))
        following.extend(rest)


def _replace_code(found: _DocxField, code: str) -> None:
    first, *rest = (each for each in found.markup if name(each) == "instrText")
    first.text = found.code = code
    _remove(rest)


def _form_answer(begin: Any) -> str:
    """The answer in a legacy form field: ☒ or ☐ for a check box, or a drop-down list's chosen entry."""

    def chosen(*names: str, bare: str) -> str:
        found = [element for each in names for element in begin.iter(f"{{*}}{each}")]
        return attribute(found[0], "val", bare) if found else "0"

    if begin.find(".//{*}checkBox") is not None:
        return "☒" if is_on(chosen("checked", "default", bare="1")) else "☐"
    entries = {str(index): attribute(each, "val") for index, each in enumerate(begin.iter("{*}listEntry"))}
    return entries.get(chosen("result", "default", bare="0"), "")
