"""Finding rows by any part of a name, in any letter case: `search_key LIKE pattern(text)`, with a pg_trgm index."""

import re
import unicodedata

_DIGITS_AS_LETTERS = str.maketrans("0123456789", "GHIJKLMNOP")
_TURKISH_I = str.maketrans("\u0130\u0131", "ii")


def key(name: str | None) -> str | None:
    """The name as it is stored for searching. If this changes, a migration must rewrite the stored keys.

    PostgreSQL folds and indexes only the letters that its locale knows, which may be just ASCII. So the case is folded
    here, and any other character is spelt in capitals, which folded text cannot contain.
    """
    if name is None:
        return None
    if name.isascii() and name.isprintable():  # the same result, many times faster
        return name.lower()
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).translate(_TURKISH_I).casefold())
    return re.sub(r"[^ -~]", lambda found: f"Y{ord(found[0]):X}Z".translate(_DIGITS_AS_LETTERS), folded)


def pattern(part: str) -> str:
    """The LIKE pattern for the keys of all names that contain `part`."""
    return "%" + re.sub(r"[\\%_]", r"\\\g<0>", key(part.strip()) or "") + "%"
