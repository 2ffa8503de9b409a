"""Lists the fonts that a document asks for. The list may include a font that a style names but no text uses."""

import html
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import xlrd

from backroom.conversion.documents.contents import ppt, word_binary
from backroom.conversion.documents.packages import Package

_PARTS = re.compile(
    r"word/(document|header|footer|footnotes|endnotes)\d*\.xml|xl/styles\.xml|ppt/slides/slide\d+\.xml"
    r"|visio/document\.xml|content\.xml"
)
_NAMED = (
    r'(?:w:ascii|w:hAnsi|<(?:\w+:)?(?:name|rFont) val|<a:latin typeface|<FaceName NameU|style:font-name)="([^"+]+)"'
)
_NAMED_ASIAN = r'(?:<w:rFonts [^>]*w:eastAsia|<a:ea typeface|style:font-name-asian)="([^"+]+)"'
_ASIAN = re.compile("[\u3040-\u9fff\uac00-\ud7af]")
_BYTES_SEARCHED = 4 << 20  # only this much of each part is searched; a document has used its fonts by then


def read(path: Path, kind: str) -> list[str]:
    try:
        return sorted({name.strip()[:80] for name in _read(path, kind) if name.strip() and name.isprintable()})
    except Exception:  # the list of fonts is only a report, and must not fail the conversion
        return []


def _read(path: Path, kind: str) -> Iterable[str]:
    if kind == "doc":
        return word_binary.doc_fonts(path, asian=bool(_ASIAN.search(word_binary.doc(path).shown[0])))
    if kind == "ppt":
        return ppt.ppt_fonts(path)
    if kind == "xls":
        with xlrd.open_workbook(str(path), io.StringIO(), formatting_info=True, on_demand=True) as workbook:
            return [font.name for font in workbook.font_list]
    if kind == "rtf":
        text = path.read_bytes()[:_BYTES_SEARCHED].decode("latin-1")
        table = re.findall(r"\{(\\f\d+)\\f[a-z]+[^;]*?[ }]([A-Za-z][\w -]*)(?:\{[^;]*)?;", text)
        return [name for key, name in table if len(re.findall(re.escape(key) + r"\b", text)) > 1]
    with Package(path) as package:
        return list(_in_package(package))


def _in_package(package: Package) -> Iterator[str]:
    text = "".join(_read_start(package, part) for part in package.namelist() if _PARTS.fullmatch(part))
    used = {"Normal", "Standard", *re.findall(r'(?:Style w:val|style-name)="([^"]+)"', text)}
    for style in re.finditer(
        r"<w:docDefaults>.*?</w:docDefaults>|<style:default-style .*?</style:default-style>"
        r'|<(?:w|style):style [^>]*?(?:styleId|style:name)="([^"]+)"(?:[^>]*/>|.*?</(?:w|style):style>)',
        _read_start(package, "word/styles.xml") + _read_start(package, "styles.xml"),
        re.DOTALL,
    ):
        text += style[0] if style[1] is None or style[1] in used else ""
    theme = _read_start(package, "word/theme/theme1.xml") + _read_start(package, "ppt/theme/theme1.xml")
    slides = "ppt/presentation.xml" in package.NameToInfo
    for role, scheme in re.findall(r"<a:(major|minor)Font>(.*?)</a:\1Font>", theme, re.DOTALL):
        text += scheme if slides or f'Theme="{role}' in text else ""
    asian = _ASIAN.search(re.sub(r'"[^"<>]*"', "", text)) is not None
    declared = dict(re.findall(r'font-face style:name="([^"]+)" svg:font-family="(?:&apos;)?([^"&]+)', text))
    for name in re.findall(_NAMED, text) + (re.findall(_NAMED_ASIAN, text) if asian else []):
        yield html.unescape(declared.get(name, name))


def _read_start(package: Package, part: str) -> str:
    if part not in package.NameToInfo:
        return ""
    with package.open(part) as file:
        return file.read(_BYTES_SEARCHED).decode(errors="ignore")
