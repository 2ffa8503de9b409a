"""Fetches the files that a picture is made from, and caches what has been decoded from them."""

import hashlib
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.error import URLError
from urllib.request import urlopen

from cachetools import TTLCache

from backroom.backbone import limits
from backroom.backbone.errors import Permanent, located
from backroom.backbone.files import sources
from backroom.composition.rendering.bitmap import Bitmap

T = TypeVar("T")
_CACHE_BYTES = 120 * limits.MB  # a worker has two caches, and must stay under 500 MB
_CACHE_SECONDS = 10 * 60


class AssetCache(TTLCache[Hashable, Any]):
    """A cache of decoded photos, fonts and colour profiles. It is in memory only, so a deleted photo soon leaves it.

    With `for_one_job`, a URL is not fetched again to see whether it has changed, so all the job's pictures agree.
    """

    def __init__(self, *, for_one_job: bool = False) -> None:
        super().__init__(_CACHE_BYTES, _CACHE_SECONDS, getsizeof=_size_in_bytes)
        self.for_one_job = for_one_job


def _size_in_bytes(value: object) -> int:
    """The approximate size of a cached value. In a tuple only the first part is large, so only that is counted."""
    first = value[0] if isinstance(value, tuple) else value
    if isinstance(first, Bitmap):
        return first.pixels.nbytes + (len(first.vector.pdf) if first.vector else 0)
    return len(first) if isinstance(first, bytes) else 1000


# Outlives a call. A customer previews the same photos many times, and all orders of a template use the same files.
SHARED_CACHE = AssetCache()


def is_immutable(source: str) -> bool:
    return source.startswith(("file_", "data:"))


class Assets:
    """Fetches the files for one picture, each at most once. A method's `label` is the file's name in error messages.

    What is decoded from a source in `shared` goes to `SHARED_CACHE` instead of `cache`, unless that source can change.
    """

    def __init__(self, folder: Path, cache: AssetCache, shared: Iterable[str] = ()) -> None:
        self._folder, self._cache, self._shared = folder, cache, set(filter(is_immutable, shared))
        self._digests: dict[str, str] = {}

    def cached(self, source: str, label: str, purpose: Hashable, make: Callable[[], T]) -> T:
        """The cached result of `make`. A URL or S3 object may change, so a hash of its content is in the cache key."""
        if not (self._cache.for_one_job or is_immutable(source) or source in self._digests):
            with self.fetch(source, label).open("rb") as file:
                self._digests[source] = hashlib.file_digest(file, "sha256").hexdigest()
        key = (source, self._digests.get(source), purpose)
        cache = SHARED_CACHE if source in self._shared else self._cache
        value: T | None = cache.get(key)
        if value is None:
            value = make()
            with suppress(ValueError):  # raised for a value that is larger than the whole cache
                cache[key] = value
        return value

    def fetch(self, source: str, label: str) -> Path:
        target = self._folder / hashlib.sha256(source.encode()).hexdigest()
        if target.exists():
            return target
        try:
            if source.startswith("data:"):
                with urlopen(source) as inline:
                    target.write_bytes(inline.read())
            else:
                with located(label=label):
                    sources.fetch(source, target)
        except (ValueError, URLError) as error:
            raise Permanent("unreadable", f"{label} is not a valid URL") from error
        return target
