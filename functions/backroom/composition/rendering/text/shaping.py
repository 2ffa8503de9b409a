"""Converts one paragraph to positioned glyphs ("shaping").

Directions and line breaks come from ICU, and glyphs from HarfBuzz. Lengths are in ems.
"""

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import icu
import uharfbuzz as hb
from cachetools import TTLCache, cached

from backroom.backbone.errors import Permanent
from backroom.composition.rendering.text.fonts import Face, FontLibrary, for_small_capitals

_COMMON_SCRIPTS = ("Zyyy", "Zinh", "Zzzz")
# Scripts whose letters are joined, and so take no letter spacing.
_JOINED_SCRIPTS = {"Arab", "Beng", "Deva", "Guru", "Mand", "Mong", "Nkoo", "Syrc"}
_REGIONS = {"jp": "[\u3040-\u30ff]", "kr": "[\uac00-\ud7af]"}
_MOST_CACHED_LINES = 16  # of one paragraph


@dataclass(frozen=True)
class TextStyle:
    """A text's style, apart from its size."""

    library: FontLibrary
    families: str
    weight: int
    italic: bool
    spacing: float
    small_caps: bool = False
    keeps_kerning: bool = False  # with letter spacing too
    is_rtl: bool | None = None  # by default, a paragraph's first letter decides


class Glyph(NamedTuple):
    face: Face
    id: int
    at: int  # the index in the paragraph of the first character that this glyph stands for
    advance: float
    kerning: float  # the advance minus the advances of its letters taken singly
    x: float
    y: float


class _Run(NamedTuple):
    face: Face
    script: str
    level: int  # the bidi embedding level, which is odd for right-to-left text
    small: bool  # whether to use the font's own small capitals
    upper: bool = False  # whether to imitate small capitals with the capitals of a scaled-down `face`


class Paragraph:
    def __init__(self, text: str, style: TextStyle) -> None:
        self.text, self._style = text, style
        self.clusters = _boundaries(icu.BreakIterator.createCharacterInstance, text)
        # Unicode allows a break between any two Korean syllables, but that would split names.
        breaks = _boundaries(icu.BreakIterator.createLineInstance, text)
        self.breaks = [at for at in breaks if not re.fullmatch(_REGIONS["kr"] * 2, text[at - 1 : at + 1])]
        bidi = icu.Bidi()
        bidi.setPara(icu.UnicodeString(text), icu.Bidi.DEFAULT_LTR if style.is_rtl is None else int(style.is_rtl))
        self.is_rtl = bool(text) and bidi.getParaLevel() % 2 == 1
        levels = [bidi.getLevelAt(unit) for unit in _utf16_offsets(text)[:-1]]
        self._named = style.library.named(style.families, style.weight, style.italic)
        self._runs = list(self._itemise(levels))
        self._lines: dict[tuple[int, int], list[Glyph]] = {}
        widths = [0.0] * len(text)
        for glyph in self.glyphs(0, len(text)):
            widths[glyph.at] += glyph.advance
        self._edges = [0, *itertools.accumulate(widths)]

    def width(self, start: int, end: int) -> float:
        return self._edges[self.trimmed(start, end)] - self._edges[start]

    def trimmed(self, start: int, end: int) -> int:
        while end > start and self.text[end - 1] in " \u3000":
            end -= 1
        return end

    def joins(self, at: int) -> bool:
        return self._runs[at].script in _JOINED_SCRIPTS

    @property
    def has_coloured_glyphs(self) -> bool:
        return any(face.is_coloured for face in {run.face for run in self._runs})

    def letters_in_second_font(self) -> list[str]:
        """The letters that got a fallback font, although other letters of their script did not."""
        if len({run.face.source for run in self._runs}) == 1:
            return []
        by_script: dict[tuple[str, bool], dict[hb.Face, list[str]]] = {}
        for letter, run in zip(self.text, self._runs, strict=True):
            is_shared = icu.Script.getScript(ord(letter)).getShortName() in _COMMON_SCRIPTS
            if letter.isalpha() and not (is_shared or _is_invisible(letter)):
                # Fullwidth Latin letters belong with the Chinese or Japanese text around them.
                script = run.script, unicodedata.east_asian_width(letter) == "F"
                by_script.setdefault(script, {}).setdefault(run.face.source, []).append(letter)
        strays = []
        for fonts in by_script.values():
            first = next(source for source in (*(face.source for face in self._named), *fonts) if source in fonts)
            strays += [letter for source, letters in fonts.items() if source is not first for letter in letters]
        return strays

    def glyphs(self, start: int, end: int) -> list[Glyph]:
        """The glyphs of one line, from left to right. The list is cached, so do not change it."""
        if (start, end) not in self._lines:
            if len(self._lines) >= _MOST_CACHED_LINES:
                self._lines.clear()
            self._lines[start, end] = self._shape_line(start, end)
        return self._lines[start, end]

    def _shape_line(self, start: int, end: int) -> list[Glyph]:
        runs = []
        for run, indices in itertools.groupby(range(start, end), self._runs.__getitem__):
            span = list(indices)
            runs.append((run.level, self._shape(run, span[0], span[-1] + 1)))
        for level in range(max((level for level, _ in runs), default=0), 0, -1):
            groups = [(turned, list(group)) for turned, group in itertools.groupby(runs, lambda run: run[0] >= level)]  # noqa: B023
            runs = [run for turned, group in groups for run in (group[::-1] if turned else group)]
        return [glyph for _, shaped in runs for glyph in shaped]

    def _shape(self, run: _Run, start: int, end: int) -> list[Glyph]:
        before = min(start, 5)  # a letter's form depends on its neighbours
        buffer = hb.Buffer()
        letters = self.text[start - before : end + 5]
        buffer.add_codepoints([ord(_capital(each) if run.upper else each) for each in letters], before, end - start)
        buffer.direction, buffer.script, buffer.language = "rtl" if run.level % 2 else "ltr", run.script, "und"
        spacing = 0 if run.script in _JOINED_SCRIPTS else self._style.spacing
        # With letter spacing, Leafer draws letters one by one, so ligatures and kerning are turned off.
        features = dict.fromkeys(("liga", "clig", "kern"), not spacing) | {"chws": True, "smcp": run.small}
        features["kern"] |= self._style.keeps_kerning
        hb.shape(run.face.font, buffer, features)
        em, shaped = run.face.source.upem, list(zip(buffer.glyph_infos, buffer.glyph_positions, strict=True))
        found, font = [], run.face.font
        for index, (info, position) in enumerate(shaped):
            at = start - before + info.cluster
            if info.codepoint == 0:
                raise _no_glyph(self.text[at])
            ends_cluster = index + 1 == len(shaped) or shaped[index + 1][0].cluster != info.cluster
            advance = position.x_advance / em + spacing * (ends_cluster and not _is_invisible(self.text[at]))
            after = end if index + 1 == len(shaped) else start - before + shaped[index + 1][0].cluster
            alone = sum(
                font.get_glyph_h_advance(font.get_nominal_glyph(ord(each)) or 0) for each in self.text[at:after]
            )
            is_plain = (
                run.script in ("Latn", "Cyrl", "Grek")
                and self.text[at:after].isalpha() | (after - at == 1)
                and not (run.small or run.upper)
            )
            kerning = (
                (position.x_advance - alone) / em if is_plain and not run.face.is_coloured and position.x_advance else 0
            )
            found.append(
                Glyph(run.face, info.codepoint, at, advance, kerning, position.x_offset / em, -position.y_offset / em)
            )
        return found

    def _itemise(self, levels: list[int]) -> Iterator[_Run]:
        """The font, script and direction of each character. A letter and its accents always share one font."""
        text, style = self.text, self._style
        named = self._named
        region = next((name for name, letters in _REGIONS.items() if re.search(letters, text)), "sc")
        serif = bool(re.search(r"(?i)(?<!sans-)serif|times|cambria|caladea", style.families))
        scripts = [icu.Script.getScript(ord(each)).getShortName() for each in text]
        script = next((each for each in scripts if each not in _COMMON_SCRIPTS), "Latn")
        chosen: dict[str, Face] = {}
        last = named[0]
        for start, end in itertools.pairwise([0, *self.clusters]):
            cluster, shared = text[start:end], scripts[start] in _COMMON_SCRIPTS
            script = script if shared else scripts[start]
            needed = "".join(each for each in cluster if not _is_invisible(each))
            faces = named
            if _is_emoji(cluster):
                faces = [*(face for face in named if face.is_coloured), *style.library.emoji(), *named]
            elif not needed or (shared and script in ("Hani", "Hira", "Kana") and cluster in "“”‘’…—"):
                faces = [last, *named]
            fallbacks = style.library.fallbacks(
                needed[:1] or " ", style.weight, style.italic, serif=serif, region=region
            )
            earlier = [chosen[script]] if script in chosen else []
            face = next((each for each in itertools.chain(faces, earlier, fallbacks) if each.covers(needed)), None)
            if (
                face is None or unicodedata.category(cluster[0]) == "Cc" or cluster[0] in "\ufffc\ufffd"
            ):  # replacement characters, which stand for lost text
                raise _no_glyph(cluster)
            if not shared and face not in named:
                chosen[script] = face
            last = face
            run, capital = _Run(face, script, levels[start], style.small_caps), _capital(cluster[0])
            if (
                style.small_caps
                and capital != cluster[0]
                and face.covers(capital)
                and (small := for_small_capitals(face))
            ):
                run = _Run(small, script, levels[start], small=False, upper=True)
            yield from [run] * (end - start)


# Most of a page's text is the same from one order or keystroke to the next. The size is in characters.
PARAGRAPHS: TTLCache[object, Paragraph] = TTLCache(20_000, 10 * 60, getsizeof=lambda each: 20 + len(each.text))


@cached(PARAGRAPHS)
def shape(text: str, style: TextStyle) -> Paragraph:
    return Paragraph(text, style)


def _capital(letter: str) -> str:
    return letter.upper() if len(letter.upper()) == 1 else letter


def _utf16_offsets(text: str) -> list[int]:
    """The offset of each character, and of the text's end, in UTF-16 units as ICU counts."""
    return [0, *itertools.accumulate(1 + (ord(each) > 0xFFFF) for each in text)]


def _boundaries(create: object, text: str) -> list[int]:
    breaker = create(icu.Locale.getRoot())  # type: ignore[operator]
    breaker.setText(text)
    index = {unit: at for at, unit in enumerate(_utf16_offsets(text))}
    return [index[unit] for unit in breaker]


@functools.lru_cache(4096)
def _is_invisible(character: str) -> bool:
    return bool(icu.Char.hasBinaryProperty(ord(character), icu.UProperty.DEFAULT_IGNORABLE_CODE_POINT))


def _is_emoji(cluster: str) -> bool:
    pictured = (icu.Char.hasBinaryProperty(ord(each), icu.UProperty.EMOJI_PRESENTATION) for each in cluster)
    return "\ufe0e" not in cluster and ("\ufe0f" in cluster or "\u20e3" in cluster or any(pictured))


def _no_glyph(cluster: str) -> Permanent:
    codes = " ".join(f"U+{ord(each):04X}" for each in cluster[:8])
    shown = f'"{cluster}" ({codes})' if cluster.isprintable() else codes
    return Permanent("missing_glyph", f"no font has {shown}; take it out, or add a font that has it to `fonts`")
