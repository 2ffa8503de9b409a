"""A SKU's categories in one cell: `Clothing > Shirts, Sale`, or a JSON array, which is taken exactly as it is."""

import functools
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence


@functools.lru_cache(maxsize=1024)
def read(text: str) -> list[str]:
    if text.startswith('["'):
        try:
            names: list[str] = json.loads(text)
        except ValueError:
            raise ValueError("starts like a JSON array, but is none") from None
        return names
    return of_paths(path.replace("\\,", ",") for path in re.split(r"(?<!\\),|[|\n]", text))


def of_paths(paths: Iterable[str]) -> list[str]:
    """Each path's levels, by name and by path: "Men > Shoes" gives "Men", "Shoes" and "Men > Shoes".

    So a coupon for a category also reaches the categories below it.
    """
    found = []
    for path in paths:
        levels = [level.strip() for level in unicodedata.normalize("NFC", path).split(">") if level.strip()]
        for depth, level in enumerate(levels, 1):
            found += [level, " > ".join(levels[:depth])]
    return list(dict.fromkeys(found))


def write(names: Sequence[str]) -> str:
    """The plainest text that `read` turns into these names."""
    plain = ", ".join(name.replace(",", "\\,") for name in names)
    is_faithful = not plain.startswith('["') and read(plain) == list(names)
    return plain if is_faithful else json.dumps(names, ensure_ascii=False)
