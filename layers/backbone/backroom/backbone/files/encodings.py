"""Detects a text file's encoding with chardet. Raises `UnclearEncoding` if the result is ambiguous."""

import codecs
import re
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path

import chardet

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# What Excel and Notepad write on each language's Windows.
_WINDOWS = ("gb18030", "big5hkscs", "cp932", "cp949", "cp874", *(f"cp{page}" for page in range(1250, 1258)))
# Excel's "CSV (Macintosh)" and "CSV (MS-DOS)". They are rare, so they count only where chardet ranks them first.
_RARE = ("mac-roman", "cp850", "cp866")

# Another encoding is ruled out if chardet's first choice leads it in confidence by this difference, or by this ratio.
# The two commonest encodings need a lower ratio. The figures were fitted to generated lists of names and towns in 25
# languages.
_DIFFERENCE, _RATIO, _COMMON_RATIOS = 0.04, 5, {"cp1252": 1.5, "gb18030": 2.5}
_ASCII = bytes(range(128))


class UnclearEncoding(Exception):
    """Two about equally likely encodings give different text. The caller tells the user how to choose one."""


def encoding_of(path: Path) -> str | None:
    """The file's encoding, as the name of a Python codec. None if the file is not text."""
    sample = b"".join(islice(_sample_lines(path), 500))
    found = chardet.detect_all(sample, ignore_threshold=True, include_encodings=(*UNICODE, *_WINDOWS, *_RARE))
    confidence = {codecs.lookup(each["encoding"]).name: each["confidence"] for each in found if each["encoding"]}
    if confidence.get("cp866", 1) < _DIFFERENCE:
        del confidence["cp866"]  # chardet mistakes a lone € or ® for a cp866 letter
    best = max(confidence, key=lambda name: (confidence[name], name not in _RARE), default=None)
    if best == "utf-8" and _may_be_chinese(sample):
        _require_same_text(path, best, "gb18030")
    if best is None or best in UNICODE:
        return best
    text = sample.decode(best, "replace")
    alike = [name for name in (*_COMMON_RATIOS, *confidence) if sample.decode(name, "replace") == text]
    # Require the higher ratio if the text has these Icelandic letters. In Turkish and Baltic code pages, the same bytes
    # are common letters.
    ratio = _RATIO if re.search("[ðýþÐÝÞ]", text) else _COMMON_RATIOS.get(alike[0], _RATIO)
    ruled_out = max(confidence[best] / ratio, confidence[best] - _DIFFERENCE)
    # Encodings that agree on the sample may still differ further on, so they are rivals too.
    rivals = {*alike, *(name for name in confidence if confidence[name] > ruled_out)} - {best, *_RARE}
    for rival in sorted(rivals, key=lambda name: (name not in _COMMON_RATIOS, name)):
        _require_same_text(path, best, rival)
    return alike[0]


def _sample_lines(path: Path) -> Iterator[bytes]:
    """Yields the lines with non-ASCII bytes. Repeats are skipped, or one frequent word would outweigh the rest."""
    seen, is_line_start = set(), True
    with path.open("rb") as file:
        pieces = iter(lambda: file.readline(4096), b"")
        for piece in islice((each for each in pieces if not each.isascii() or b"\0" in each), 20_000):
            letters = piece.translate(None, _ASCII)
            # Never skip part of a long line, or any UTF-16, because that could split a character.
            if letters not in seen or not (is_line_start and piece.endswith(b"\n")) or b"\0" in piece:
                yield piece
            seen.add(letters)
            is_line_start = piece.endswith(b"\n")


def _may_be_chinese(sample: bytes) -> bool:
    """Whether a sample that is valid UTF-8 may really be a few Chinese characters in GBK.

    The sign is that, read as UTF-8, it gives a mix of letters that no single Windows code page has.
    """
    letters = sample.translate(None, _ASCII)
    text = letters.decode(errors="replace")
    return bool(re.fullmatch(rb"([\xc2-\xd7][\xa1-\xbf]){2,6}", letters)) and not any(
        text.encode(f"cp{page}", "ignore").decode(f"cp{page}") == text for page in range(1250, 1259)
    )


def _require_same_text(path: Path, one: str, other: str) -> None:
    """Raise `UnclearEncoding` if the file reads differently in the two encodings."""
    with path.open(encoding=one, errors="replace") as first, path.open(encoding=other, errors="replace") as second:
        number = 1
        while line := first.readline(4096):
            if line != (rival_line := second.readline(4096)):
                word, rival_word = next(
                    pair
                    for pair in zip_longest(line.split(" "), rival_line.split(" "), fillvalue="")
                    if pair[0] != pair[1]
                )
                readings = f'"{word.strip()[:60]}" as {one} and "{rival_word.strip()[:60]}" as {other}'
                raise UnclearEncoding(f"its encoding is unclear: line {number} reads {readings}")
            number += line.endswith("\n")
