"""The files that artwork is made from, and what has been made of them already."""

import hashlib
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar
from urllib.error import URLError
from urllib.request import urlopen

from backroom.backbone import limits
from backroom.backbone.errors import Failure, Permanent
from backroom.backbone.files import sources
from backroom.composition.rendering.bitmap import Bitmap

T = TypeVar("T")
_BYTES = 200 * limits.MB
_SECONDS = 10 * 60


class AssetCache:
    """What was made lately, in this process only, so that a deleted photo is soon gone from here too.

    A job's memory is `for_one_job`: all its pictures are made from what a URL held when the job first fetched it.
    """

    def __init__(self, *, for_one_job: bool = False) -> None:
        self.for_one_job = for_one_job
        self._kept: OrderedDict[Hashable, tuple[Any, int, float]] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        self.expire()
        if key not in self._kept:
            made = make()
            self._kept[key] = made, _weight(made), time.monotonic()
        self._kept.move_to_end(key)
        found: T = self._kept[key][0]
        while sum(weight for _, weight, _ in self._kept.values()) > _BYTES:
            self._kept.popitem(last=False)
        return found

    def expire(self) -> None:
        for key in [key for key, (_, _, made_at) in self._kept.items() if time.monotonic() - made_at > _SECONDS]:
            del self._kept[key]


def _weight(made: object) -> int:
    first = made[0] if isinstance(made, tuple) else made
    return first.pixels.nbytes if isinstance(first, Bitmap) else len(first) if isinstance(first, bytes) else 1000


def is_immutable(source: str) -> bool:
    return source.startswith(("file_", "data:"))


class Assets:
    """For one picture. Each source is fetched at most once."""

    def __init__(self, folder: Path, memory: AssetCache) -> None:
        self._folder, self._memory = folder, memory
        self._digests: dict[str, str] = {}

    def remember(self, source: str, label: str, purpose: Hashable, make: Callable[[], T]) -> T:
        """What `make` makes of a source. A URL or a bucket's object may change, so it is remembered by its content."""
        if not (self._memory.for_one_job or is_immutable(source) or source in self._digests):
            with self.fetch(source, label).open("rb") as file:
                self._digests[source] = hashlib.file_digest(file, "sha256").hexdigest()
        return self._memory.get((source, self._digests.get(source), purpose), make)

    def fetch(self, source: str, label: str) -> Path:
        target = self._folder / hashlib.sha256(source.encode()).hexdigest()
        if target.exists():
            return target
        try:
            if source.startswith("data:"):
                with urlopen(source) as inline:
                    target.write_bytes(inline.read())
            else:
                sources.fetch(source, target)
        except Failure as failure:
            raise type(failure)(failure.code, f"{label}: {failure.detail}") from failure
        except (ValueError, URLError) as error:
            raise Permanent("unreadable", f"{label} is not a valid URL") from error
        return target
