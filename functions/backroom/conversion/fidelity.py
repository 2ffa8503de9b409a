"""Whether a result says what its document says. Layout, order and line breaks do not count."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

# Latin, Greek and Cyrillic are compared by word. Other scripts have no spaces, or are reordered in a PDF.
_WORD = re.compile(r"[0-9a-z\u00df-\u00f6\u00f8-\u02af\u0370-\u052f\u1e00-\u1fff]+|[^\W_]")
_SEARCHES = 2000


@dataclass
class Contents:
    shown: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    allowed: list[str] = field(default_factory=list)  # may show, but need not
    has_pictures: bool = False


def words(texts: Iterable[str]) -> list[str]:
    text = unicodedata.normalize("NFKC", "\n".join(texts)).casefold()
    return _WORD.findall(re.sub("[\u00ad\u200b-\u200f\ufffe\x02]", "", text))


def lost(contents: Contents, printed: Iterable[str]) -> list[str]:
    """The document's words that the result has less often."""
    wanted, found = Counter(words(contents.shown)), words(printed)
    doubtful = list(wanted - Counter(found))
    # A word that was broken over two lines, or joined to its neighbour, is still there.
    joined = "".join(found)
    sample = doubtful[:: len(doubtful) // _SEARCHES + 1]  # each search reads the whole text
    return [word for word in sample if joined.count(word) < wanted[word]]


def leaks(contents: Contents, printed: Iterable[str]) -> bool:
    """Whether it shows a word that the document only has in hiding. Short ones and numbers arise by chance."""
    secrets = set(words(contents.hidden)) - set(words(contents.shown + contents.allowed))
    return any(len(word) > 4 and not word.isdecimal() for word in secrets.intersection(words(printed)))
