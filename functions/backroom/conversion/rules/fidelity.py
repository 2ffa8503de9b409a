"""Compares a result's words with its document's. Layout, order and line breaks are ignored."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

# Latin, Greek and Cyrillic text is compared word by word. Other scripts are compared letter by letter, because they
# have no spaces or are reordered in a PDF.
_WORD = re.compile(r"[0-9a-z\u00df-\u00f6\u00f8-\u02af\u0370-\u052f\u1e00-\u1fff]+|[^\W_]")
# Every character except common Latin, Greek and Cyrillic letters, and Chinese, Japanese and Korean.
_NOT_EXTRACTABLE = re.compile(
    r"[^\x00-\u00de\u00e0-\u012f\u0132-\u017f\u0391-\u03a9\u03b1-\u03bb\u03bd-\u03c9\u0400-\u045f\u3041-\u9fff\uac00-\ud7a3]"
)
_MAX_SEARCHES = 2000


@dataclass
class Contents:
    """A document's text, sorted by whether a result must show it."""

    shown: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    allowed: list[str] = field(default_factory=list)  # text that a result may show or leave out
    has_pictures: bool = False
    is_exact: bool = True  # False if `shown` may include hidden text


def words(texts: Iterable[str]) -> list[str]:
    text = unicodedata.normalize("NFKC", "\n".join(texts)).casefold()
    return _WORD.findall(re.sub("[\u00ad\u200b-\u200f\ufffe\x02]", "", text))


def lost_words(contents: Contents, printed: Iterable[str]) -> list[str]:
    """The words that occur less often in the result than in the document."""
    wanted, found = Counter(words(contents.shown)), words(printed)
    missing = list(wanted - Counter(found))
    # A word that was broken over two lines, or joined to its neighbour, is still there.
    joined = "".join(found)
    sample = missing[:: len(missing) // _MAX_SEARCHES + 1]  # each search reads the whole text
    return [word for word in sample if joined.count(word) < wanted[word]]


def only_extractable_letters(contents: Contents) -> Contents:
    """Drop the letters that LibreOffice draws as ligatures or in pieces, which cannot be extracted from its PDF."""
    return Contents([_NOT_EXTRACTABLE.sub(" ", unicodedata.normalize("NFKC", "\n".join(contents.shown)))])


def as_written(wanted: list[str], contents: Contents) -> list[str]:
    """These words in the document's own letter case, for a reader to search for."""
    text = "\n".join(contents.shown)
    found = (re.search(rf"(?i)(?<![0-9a-z]){re.escape(word)}(?![0-9a-z])", text) for word in wanted)
    return [(match[0] if match else word)[:30] for word, match in zip(wanted, found, strict=True)]


def shows_hidden_words(contents: Contents, printed: Iterable[str]) -> bool:
    """Whether the result has a word found only in hidden text. Short words and numbers do not count."""
    only_hidden = set(words(contents.hidden)) - set(words(contents.shown + contents.allowed))
    return any(len(word) > 4 and not word.isdecimal() for word in only_hidden.intersection(words(printed)))
