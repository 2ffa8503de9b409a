"""Finds a font for each character. A missing font is an error, where a browser would silently use another."""

import functools
import io
import subprocess
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import uharfbuzz as hb
from cachetools import LRUCache, cached
from fontTools.ttLib import TTFont

from backroom.backbone import limits
from backroom.backbone.errors import Permanent

_GENERIC = {"serif": "noto serif", "monospace": "liberation mono"} | dict.fromkeys(
    ("sans-serif", "system-ui", "caption", "-apple-system"), "noto sans"
)
# Maps a commercial font to a free one with the same metrics.
_SUBSTITUTES = {
    "arial": "liberation sans",
    "helvetica": "liberation sans",
    "times new roman": "liberation serif",
    "courier new": "liberation mono",
    "calibri": "carlito",
    "cambria": "caladea",
}
_NAMES = (hb.OTNameIdPredefined.FONT_FAMILY, hb.OTNameIdPredefined.TYPOGRAPHIC_FAMILY, hb.OTNameIdPredefined.FULL_NAME)
_EMOJI = "noto color emoji"
_LOADED_BYTES = 50 * limits.MB
_SMALL_CAPITAL = 0.7  # a small capital's size relative to a capital's, as in a browser


@dataclass(frozen=True, eq=False)
class Face:
    """A font at one weight and slant. Its lengths are in ems."""

    source: hb.Face
    font: hb.Font

    def covers(self, characters: str) -> bool:
        return all(self.font.get_nominal_glyph(ord(each)) for each in characters)

    @functools.cached_property
    def is_coloured(self) -> bool:
        return bool(self.source.has_color_png or self.source.has_color_layers or self.source.has_color_paint)


@functools.lru_cache(256)
def for_small_capitals(face: Face) -> Face | None:
    """A smaller copy of the face, whose capitals serve as small capitals. None if the face has real ones."""
    if "smcp" in _features(face.source):
        return None
    font = hb.Font(face.font)
    font.scale = (round(face.source.upem * _SMALL_CAPITAL),) * 2
    return Face(face.source, font)


def _features(face: hb.Face) -> set[str]:
    scripts = range(len(face.get_table_script_tags("GSUB")))
    return {tag for script in scripts for tag in face.get_language_feature_tags("GSUB", script)}


# The caches of glyphs go by face and keep it alive, so the same file must give the same faces.
@cached(LRUCache(_LOADED_BYTES, lambda faces: len(faces[0].blob)))
def load(data: bytes, *, named: bool = True) -> list[hb.Face]:
    """The faces in a font file. With `named`, each must have a family name."""
    try:
        if data.startswith(b"wOF"):
            packed, plain = TTFont(io.BytesIO(data)), io.BytesIO()
            packed.flavor = None
            packed.save(plain)
            data = plain.getvalue()
        blob = hb.Blob(data)
        faces = [hb.Face(blob, index) for index in range(min(hb.Face(blob).count, 50))]
        for index in range(len(faces)):  # refuse a truncated file: HarfBuzz would silently draw blanks
            tables = TTFont(io.BytesIO(data), fontNumber=index, lazy=True).reader.tables
            if any(table.offset + table.length > len(data) for table in tables.values()):
                raise EOFError
    except Exception:  # the font parsers may raise any exception for a damaged file
        faces = []
    if not faces or not all(face.glyph_count and (families_of(face) or not named) for face in faces):
        raise Permanent("unreadable", "it is no TTF, OTF, TTC, WOFF or WOFF2 file, or is cut off")
    return faces


def families_of(face: hb.Face) -> set[str]:
    return {
        (face.get_name(entry.name_id, entry.language) or "").lower()
        for entry in face.list_names()
        if entry.name_id in _NAMES
    }


def family_name(face: hb.Face) -> str:
    """The name to offer a user. It is that of the whole family, so a regular and a bold file share it."""
    names = {entry.name_id: face.get_name(entry.name_id, entry.language) for entry in reversed(face.list_names())}
    family, typographic_family, full_name = map(names.get, _NAMES)
    return typographic_family or family or full_name or ""


class FontLibrary:
    """A template's own fonts and the installed ones. The template's take precedence."""

    def __init__(self, own: Sequence[hb.Face], renamed: Sequence[tuple[hb.Face, str]] = ()) -> None:
        """`renamed` has further faces, each with the family name that CSS gives it."""
        self._own = [(face, {name.lower()}) for face, name in renamed] + [(face, families_of(face)) for face in own]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FontLibrary) and self._own == other._own

    def __hash__(self) -> int:
        return hash(tuple(face for face, _ in self._own))

    def has(self, family: str) -> bool:
        return bool(self._family(family.strip(" '\"").lower(), 400, False))

    def named(self, families: str, weight: int, italic: bool) -> list[Face]:
        """The faces for a CSS `font-family` list.

        If the list names specific fonts, at least one of them must exist. A generic name such as "serif" is not enough.
        """
        wanted = [name.strip(" '\"") for name in families.split(",") if name.strip(" '\"")] or ["caption"]
        found = {name: self._family(name.lower(), weight, italic) for name in wanted}
        specific = [name for name in wanted if name.lower() not in (*_GENERIC, "cursive", "fantasy")] or wanted
        if not any(found[name] for name in specific):
            own = ", ".join(sorted({min(names, key=len) for _, names in self._own}))
            advice = f"the template's `fonts` are {own}" if own else "add it to the template's `fonts`"
            raise Permanent("missing_font", f'it is set in "{specific[0]}", which is not installed; {advice}')
        return [face for face in found.values() if face]

    def emoji(self) -> list[Face]:
        return [face for face in [self._family(_EMOJI, 400, False)] if face]

    def fallbacks(self, character: str, weight: int, italic: bool, *, serif: bool, region: str) -> Iterator[Face]:
        """The faces that have this character, best first. `region` chooses among the regional forms of Han.

        A private-use character differs from font to font, so only the template's own fonts may supply it.
        """

        def rank(name: str) -> tuple[object, ...]:
            kind = ("noto serif", "noto naskh") if serif else "noto sans"  # Naskh is the Arabic for a serif text
            foreign = " cjk " in name and not name.endswith(region)
            return not name.startswith("noto"), name == _EMOJI, foreign, not name.startswith(kind), len(name), name

        for name in sorted(_families_with(character) if unicodedata.category(character) != "Co" else (), key=rank):
            if face := self._family(name, weight, italic):
                yield face
        yield from (_styled(face, weight, italic) for face, _ in self._own)

    def _family(self, name: str, weight: int, italic: bool) -> Face | None:
        faces = [face for face, names in self._own if name in names] or _installed(name)
        faces = faces or _installed(_GENERIC.get(name) or _SUBSTITUTES.get(name, ""))
        return _nearest(tuple(faces), weight, italic) if faces else None


@functools.lru_cache(64)
def _nearest(faces: tuple[hb.Face, ...], weight: int, italic: bool) -> Face:
    return _styled(min(faces, key=lambda face: _distance(face, weight, italic)), weight, italic)


def _distance(face: hb.Face, weight: int, italic: bool) -> tuple[float, ...]:
    """A sort key for CSS font matching: by width, then slant, then weight (lighter for light, bolder for bold)."""
    width, slanted, own = style_of(face, weight)
    return abs(width - 100), slanted != italic, (own > 500 if weight <= 500 else own < weight), abs(own - weight)


def style_of(face: hb.Face, weight: int) -> tuple[float, bool, float]:
    """The face's width, whether it is slanted, and its weight. A variable font comes as near to `weight` as it can."""
    font = hb.Font(face)
    font.set_variations({"wght": weight})
    width, italic, slant, own = map(
        font.get_style_value, (hb.StyleTag.WIDTH, hb.StyleTag.ITALIC, hb.StyleTag.SLANT_ANGLE, hb.StyleTag.WEIGHT)
    )
    return width, bool(italic or slant), own


@functools.lru_cache(256)
def _styled(source: hb.Face, weight: int, italic: bool) -> Face:
    """The face, with synthetic bold or slant where the family has no such style, as in a browser."""
    face = Face(source, hb.Font(source))
    face.font.set_variations({"wght": weight})
    _, slanted, own = style_of(source, weight)
    if not face.is_coloured:
        face.font.synthetic_slant = 0.25 * (italic and not slanted)
        if weight >= 600 > own:
            face.font.synthetic_bold = (0.03, 0.03, True)
    return face


@functools.cache
def _installed(name: str) -> list[hb.Face]:
    return [hb.Face(hb.Blob.from_file_path(Path(file)), index) for file, index in sorted(_catalogue().get(name, ()))]


@functools.cache
def _catalogue() -> dict[str, set[tuple[str, int]]]:
    found: dict[str, set[tuple[str, int]]] = {}
    for line in _fc_list("%{file}\t%{index}\t%{family}\n"):
        file, index, families = line.split("\t")
        for name in families.lower().split(",") if file.lower().endswith((".ttf", ".otf", ".ttc")) else ():
            found.setdefault(name, set()).add((file, int(index) & 0xFFFF))
    return found


@functools.lru_cache(1024)
def _families_with(character: str) -> set[str]:
    return set(map(str.lower, _fc_list("%{family[0]}\n", f":charset={ord(character):x}")))


def _fc_list(form: str, *pattern: str) -> list[str]:
    command = ["fc-list", "--format", form, *pattern]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
