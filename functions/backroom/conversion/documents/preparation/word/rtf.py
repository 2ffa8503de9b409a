"""Removes an RTF file's deleted and hidden text, and replaces its fields by their saved results."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from backroom.conversion.documents.preparation.word.fields import Field

_TOKEN = re.compile(rb"\\bin(\d+) ?|\\[a-zA-Z]+-?\d* ?|\\'[0-9a-fA-F]{2}|\\.|[{}]|[^\\{}]+", re.DOTALL)
_GROUPS = re.compile(rb"\\bin(\d+) ?|\\(field|fldinst|fldrslt)(?![a-z]) ?|\\[\\{}]|[{}]")
_HIDING_SWITCH = re.compile(rb"\\(deleted|mvf|v)(\d*) ?")
_CONTENT = re.compile(
    rb"(?s)[^\\{}].*|\\[^a-zA-Z*].*|\\(u-?\d+|par|tab|line|page|chftn|bullet|e[mn](dash|space)|[lr](dbl)?quote) ?"
)
_DEFINITIONS = re.compile(
    rb"\\(stylesheet|fonttbl|colortbl|info|generator|listtext|pntext|listtable|listoverridetable"
    rb"|fldinst|xe|tc|bkmkstart|bkmkend) ?"
)
_OBJECTS = re.compile(rb"\\(footnote|pict|object|shp|shppict|nonshppict|field|mmath) ?")


def prepare(path: Path) -> list[str]:
    """Edit the file in place. Returns the names of the fields that will print differently than in Word."""
    data = path.read_bytes()
    if re.search(rb"\\(deleted|mvf|v)(?![a-z])", data):
        data = _without_hidden_text(data)
    bookmarks = {each.decode("latin-1").casefold() for each in re.findall(rb"\\bkmkstart[^ ]* +([^{}\s]+)", data)}
    cuts, wrong_fields = [], []
    for rtf_field, whole, result in _fields(data):
        wrong_fields += [rtf_field.name] * (rtf_field.differs_by_page or rtf_field.is_unsupported)
        if not rtf_field.is_recalculated(bookmarks):
            cuts += [(whole.start + 1, result.content, b""), (result.end - 1, whole.end - 1, b"")]
        elif rtf_field.name == "FORMCHECKBOX":
            cuts.append((whole.start + 1, whole.end - 1, _check_box(data[whole.start : whole.end])))
    path.write_bytes(_replaced(data, cuts))
    return wrong_fields


def without_fields(data: bytes) -> bytes:
    """The file without the fields that an engine recalculates, for checking a result. The text of a link stays."""
    fields = (whole for rtf_field, whole, _ in _fields(data) if rtf_field.name != "HYPERLINK")
    return _replaced(data, [(whole.start + 1, whole.end - 1, b" ") for whole in fields])


def _check_box(markup: bytes) -> bytes:
    """A check box as the character ☒ or ☐, so that text output has it too.

    The state is 0 or 1. The file may give 25 instead, which means that the box has its default state.
    """
    state = re.search(rb"\\ffres([01])(?!\d)", markup) or re.search(rb"\\ffdefres([01])", markup)
    return rb"\uc0\u%d " % ord("☒" if state and state[1] == b"1" else "☐")


def _matches(pattern: re.Pattern[bytes], data: bytes) -> Iterator[tuple[re.Match[bytes], int]]:
    """Each match, with the offset at which it ends. After RTF's `bin` keyword, that is past the binary data."""
    at = 0
    while found := pattern.search(data, at):
        at = found.end() + int(found[1] or 0)
        yield found, at


def _without_hidden_text(data: bytes) -> bytes:
    kept: list[bytes] = []
    # For each open RTF group: the state outside it, and its start in `kept`.
    groups: list[tuple[frozenset[bytes], int]] = []
    state: frozenset[bytes] = frozenset()
    row_start, row_is_visible = None, False
    visibility_in_paragraph: set[bool] = set()
    is_from_libreoffice = rb"\generator LibreOffice" in data
    for found, end in _matches(_TOKEN, data):
        token, word = data[found.start() : end], found[0].rstrip()
        is_hidden = bool(state) and b"definition" not in state
        if token == b"{":
            groups.append((state, len(kept)))
        elif token == b"}" and groups:
            outside, start = groups.pop()
            dropped, state = b"object" in state - outside, outside
            if dropped:
                del kept[start:]
                continue
        elif switch := _HIDING_SWITCH.fullmatch(token):
            state = state - {switch[1]} if switch[2] == b"0" else state | {switch[1]}
            if b"definition" not in state:
                token = b"{}"  # an empty group in the switch's place still ends the control word before it
        elif word == rb"\plain":
            state &= {b"definition", b"object"}
        elif _DEFINITIONS.fullmatch(token):
            state |= {b"definition"}
        elif is_hidden and _OBJECTS.fullmatch(token):
            state |= {b"object"}
        elif word == rb"\trowd" and row_start is None:
            row_start, row_is_visible = len(kept), False
        elif word == rb"\cell":
            row_is_visible |= not is_hidden and not (is_from_libreoffice and visibility_in_paragraph == {False})
            visibility_in_paragraph = set()
        elif word == rb"\row":
            start, row_start = len(kept) if row_start is None else row_start, None
            if not row_is_visible:
                kept[start:] = [each for each in kept[start:] if each in (b"{", b"}")]
                continue
        elif _CONTENT.fullmatch(token) and token.strip(b"\r\n") and b"definition" not in state:
            # LibreOffice does not save that a paragraph's mark was deleted with its text.
            is_hidden |= word == rb"\par" and visibility_in_paragraph == {False} and is_from_libreoffice
            visibility_in_paragraph = set() if word == rb"\par" else visibility_in_paragraph | {not is_hidden}
            if is_hidden:
                token = b"" if kept[-1][-1:] in b" {}" else b"{}"
            else:
                row_is_visible = True
        kept.append(token)
    return b"".join(kept)


@dataclass
class _Group:
    start: int
    word: bytes = b""
    content: int = 0  # the offset just after `word`, which is the group's control word
    end: int = 0
    parts: dict[bytes, "_Group"] = field(default_factory=dict)


def _fields(data: bytes) -> Iterator[tuple[Field, _Group, _Group]]:
    """Each field that has a saved result, with its own group and its result's group."""
    groups = [_Group(0)]
    for found, end in _matches(_GROUPS, data) if rb"\field" in data else ():
        if found[0] == b"{":
            groups.append(_Group(found.start()))
        elif found[2]:
            groups[-1].word, groups[-1].content = found[2], end
        elif found[0] == b"}" and len(groups) > 1:
            group = groups.pop()
            group.end = end
            groups[-1].parts[group.word] = group
            code, result = group.parts.get(b"fldinst"), group.parts.get(b"fldrslt")
            if group.word == b"field" and code and result:
                flags = data[group.start : code.start]
                locked, dirty = b"fldlock" in flags, b"flddirty" in flags
                yield Field(_text(data, code), _text(data, result), locked, dirty), group, result


def _replaced(data: bytes, cuts: list[tuple[int, int, bytes]]) -> bytes:
    kept, at = [], 0
    for start, end, new in sorted(cuts):
        if start >= at:
            kept += [data[at:start], new]
            at = end
    return b"".join(kept) + data[at:]


def _text(data: bytes, group: _Group) -> str:
    """The start of a group's text: enough for a field's name and bookmark, and to see whether it has entries."""
    lines = re.split(rb"\\par(?![a-z])", re.sub(rb"[\r\n]", b"", data[group.content : group.end][:20_000]))
    plain = b"\n".join(re.sub(rb"(\\)\\|\\[a-zA-Z]+-?\d* ?|[{}]", rb"\1", line) for line in lines)
    return plain.decode("latin-1")
