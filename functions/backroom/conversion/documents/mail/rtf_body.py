"""The RTF in which Outlook keeps a body. Mostly it only wraps the original HTML, as [MS-OXRTFEX] describes."""

import re
from dataclasses import dataclass, replace
from itertools import groupby

from striprtf.striprtf import charset_map, rtf_to_text

from backroom.conversion.documents.intake import charsets

_TOKEN = re.compile(rb"\\([a-zA-Z]+)(-?\d+)? ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|[\r\n]+|([^\\{}\r\n]+)", re.DOTALL)
_FONT = re.compile(rb"\\f(\d+)[^;{}]{0,40}?\\fcharset(\d+)")
_TABLES = (b"fonttbl", b"colortbl", b"stylesheet", b"info", b"pict", b"pntext", b"listtext")
_WORDS = {b"par": "\n", b"line": "\n", b"tab": "\t", b"bullet": "•", b"endash": "–", b"emdash": "—"}
_WORDS |= {b"lquote": "‘", b"rquote": "’", b"ldblquote": "“", b"rdblquote": "”"}
_SYMBOLS = {b"\\": b"\\", b"{": b"{", b"}": b"}", b"~": b"&nbsp;", b"_": b"&#8209;", b"-": b"&shy;"}


@dataclass
class _Group:
    encoding: str
    is_skipped: bool = False
    is_rtf_only: bool = False  # between \htmlrtf and \htmlrtf0
    fallback_length: int = 1  # how many characters follow each \u, for readers that know no Unicode


def holds_html(rtf: bytes) -> bool:
    return b"\\fromhtml1" in rtf[:200]


def holds_plain_text(rtf: bytes) -> bool:
    return b"\\fromtext" in rtf[:200]


def text(rtf: bytes) -> str:
    return str(rtf_to_text(rtf.decode("latin-1"), errors="replace"))


def html(rtf: bytes) -> str:
    # A character's bytes may be spread over several tokens, so they are joined before they are decoded.
    runs = groupby(_pieces(rtf), key=lambda piece: piece[0])
    return "".join(b"".join(data for _, data in run).decode(encoding, "replace") for encoding, run in runs)


def _pieces(rtf: bytes) -> list[tuple[str, bytes]]:
    """The HTML's bytes, each with their encoding."""
    page = re.search(rb"\\ansicpg(\d+)", rtf[:200])
    usual = charsets.codec(f"cp{page[1].decode()}" if page else "") or "cp1252"
    fonts = {font: charsets.codec(charset_map.get(int(number), "")) for font, number in _FONT.findall(rtf)}
    groups, pieces, to_drop = [_Group(usual)], [], 0
    for word, number, code, symbol, brace, plain in _TOKEN.findall(rtf):
        group, piece = groups[-1], None
        if brace == b"{":
            groups.append(replace(group))
        elif brace and len(groups) > 1:
            groups.pop()
            to_drop = 0
        elif word == b"htmltag":
            group.is_skipped, group.is_rtf_only, group.encoding = False, False, usual
        elif word in _TABLES or symbol == b"*":
            group.is_skipped = True
        elif word == b"htmlrtf":
            group.is_rtf_only = number != b"0"
        elif word == b"f":
            group.encoding = fonts.get(number) or usual
        elif word == b"uc":
            group.fallback_length = int(number or 1)
        elif word == b"u":
            piece, to_drop = ("utf-16-le", (int(number or 0) % 65536).to_bytes(2, "little")), group.fallback_length
        elif word in _WORDS:
            piece = "utf-8", _WORDS[word].encode()
        elif data := bytes.fromhex(code.decode()) or _SYMBOLS.get(symbol) or plain:
            piece, to_drop = (group.encoding, data[to_drop:]), max(0, to_drop - len(data))
        if piece and piece[1] and not (group.is_skipped or group.is_rtf_only):
            pieces.append(piece)
    return pieces
