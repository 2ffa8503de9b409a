"""Embeds a page's letters as font subsets whose text can be extracted, and unites the subsets of joined pages."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import pikepdf
import skia
import uharfbuzz as hb
from pikepdf import Dictionary, Name

from backroom.composition.rendering.output.pdf import truetype
from backroom.composition.rendering.text.fonts import Face
from backroom.composition.rendering.text.letters import Letter

_CMAP_START = b"""/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def
/CMapName /Backroom-UCS def /CMapType 2 def 1 begincodespacerange <0000> <FFFF> endcodespacerange
"""
_CMAP_END = b"endcmap CMapName currentdict /CMap defineresource pop end end\n"
_SYMBOLIC = 4  # a font descriptor's flag


@dataclass(eq=False)
class Subset:
    """Some glyphs of a face. A glyph has one meaning here, so a glyph that stands for two texts needs two subsets."""

    name: str
    units_per_em: int
    glyphs: dict[int, truetype.Glyph] = field(default_factory=dict)
    texts: dict[int, str] = field(default_factory=dict)

    def agrees_with(self, other: "Subset") -> bool:
        return (self.name, self.units_per_em) == (other.name, other.units_per_em) and all(
            (self.glyphs[at], self.texts[at]) == (other.glyphs[at], other.texts[at])
            for at in self.glyphs.keys() & other.glyphs.keys()
        )


class PageFonts:
    """The subsets for one page. Skia draws with them under numbered names, and `replace_in` swaps its fonts out."""

    def __init__(self, letters: Iterable[Letter]) -> None:
        by_face: dict[Face, list[Subset]] = {}
        chosen: dict[tuple[Face, int, str], Subset] = {}
        for face, glyph, text in dict.fromkeys((each.face, each.glyph, each.text) for each in letters if each.text):
            if face not in by_face and not truetype.may_embed(face):
                continue
            subsets = by_face.setdefault(face, [])
            if not (subset := next((each for each in subsets if glyph not in each.glyphs), None)):
                subsets.append(subset := Subset(_postscript_name(face), face.source.upem))
            subset.glyphs[glyph], subset.texts[glyph] = truetype.glyph_of(face, glyph), text
            chosen[face, glyph, text] = subset
        self._subsets = [subset for subsets in by_face.values() for subset in subsets]
        typefaces = {subset: _typeface(f"Subset{at}", subset) for at, subset in enumerate(self._subsets)}
        self._typefaces = {key: typefaces[subset] for key, subset in chosen.items()}

    def typeface(self, letter: Letter) -> skia.Typeface | None:
        """None if the letter must be drawn as an outline."""
        return self._typefaces.get((letter.face, letter.glyph, letter.text))

    def replace_in(self, pdf: pikepdf.Pdf) -> None:
        embedded: dict[int, pikepdf.Object] = {}
        for fonts, key in _font_entries(pdf):
            if match := re.search(r"Subset(\d+)$", str(fonts[key].get("/BaseFont"))):
                if (at := int(match[1])) not in embedded:
                    embedded[at] = embed(pdf, self._subsets[at])
                fonts[key] = embedded[at]


class SharedFonts:
    """Unites the subsets of a document's pages, so that the document embeds each face once."""

    def __init__(self) -> None:
        self.subsets: list[Subset] = []

    def add(self, font: pikepdf.Object) -> Subset | None:
        """The united subset that can stand in for a page's font. None if `embed` did not write that font."""
        if not (subset := _read(font)):
            return None
        if not (united := next((each for each in self.subsets if each.agrees_with(subset)), None)):
            self.subsets.append(united := subset)
        united.glyphs |= subset.glyphs
        united.texts |= subset.texts
        return united


def _font_entries(pdf: pikepdf.Pdf) -> list[tuple[pikepdf.Object, str]]:
    """Each dictionary of fonts in the file's resources, once with each of its keys."""
    owners = (each for each in pdf.objects if isinstance(each, Dictionary | pikepdf.Stream))
    tables = [fonts for each in owners if (fonts := each.get("/Resources", Dictionary()).get("/Font")) is not None]
    return [(fonts, key) for fonts in tables for key in sorted(fonts.keys())]


def _postscript_name(face: Face) -> str:
    name = face.source.get_name(hb.OTNameIdPredefined.POSTSCRIPT_NAME) or ""
    return re.sub(r"[^A-Za-z0-9-]", "", name)[:60] or "Unnamed"


def _typeface(name: str, subset: Subset) -> skia.Typeface:
    font = truetype.build(name, subset.units_per_em, subset.glyphs)
    return skia.FontMgr.New_Custom_Empty().makeFromData(skia.Data.MakeWithCopy(font))


def embed(pdf: pikepdf.Pdf, subset: Subset) -> pikepdf.Object:
    program, scale = truetype.build(subset.name, subset.units_per_em, subset.glyphs), 1000 / subset.units_per_em
    pairs = [f"<{at:04X}> <{text.encode('utf-16-be').hex()}>\n" for at, text in sorted(subset.texts.items())]
    blocks = (pairs[start : start + 100] for start in range(0, len(pairs), 100))  # the most that a CMap allows
    mapping = "".join(f"{len(block)} beginbfchar\n{''.join(block)}endbfchar\n" for block in blocks).encode()
    tag = "".join(chr(ord("A") + byte % 26) for byte in hashlib.sha256(program + mapping).digest()[:6])
    name, box = Name(f"/{tag}+{subset.name}"), [round(edge * scale) for edge in truetype.bounds(subset.glyphs)]
    descriptor = Dictionary(Type=Name.FontDescriptor, FontName=name, Flags=_SYMBOLIC, FontBBox=box, ItalicAngle=0)
    descriptor.Ascent, descriptor.Descent, descriptor.CapHeight, descriptor.StemV = 800, -200, 700, 80
    descriptor.FontFile2 = pdf.make_stream(program, Length1=len(program))
    glyphs = Dictionary(Type=Name.Font, Subtype=Name.CIDFontType2, BaseFont=name, CIDToGIDMap=Name.Identity)
    glyphs.CIDSystemInfo = Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0)
    glyphs.FontDescriptor = pdf.make_indirect(descriptor)
    glyphs.W = [part for at, each in sorted(subset.glyphs.items()) for part in (at, [round(each.advance * scale, 3)])]
    font = Dictionary(Type=Name.Font, Subtype=Name.Type0, BaseFont=name, Encoding=Name("/Identity-H"))
    font.DescendantFonts = [pdf.make_indirect(glyphs)]
    font.ToUnicode = pdf.make_stream(_CMAP_START + mapping + _CMAP_END)
    return pdf.make_indirect(font)


def _read(font: pikepdf.Object) -> Subset | None:
    """The subset in a font that `embed` wrote. None for any other font."""
    if "/ToUnicode" not in font or not (mapping := font.ToUnicode.read_bytes()).startswith(_CMAP_START):
        return None
    pairs = re.findall(r"<(\w+)> <(\w+)>", mapping[len(_CMAP_START) :].decode())
    texts = {int(at, 16): bytes.fromhex(text).decode("utf-16-be") for at, text in pairs}
    program = font.DescendantFonts[0].FontDescriptor.FontFile2.read_bytes()
    return Subset(str(font.BaseFont).partition("+")[2], *truetype.read(program, list(texts)), texts)
