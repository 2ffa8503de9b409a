"""Dedup and the cache: the same request is converted once, and each caller keeps a job and a copy."""

import hashlib
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from backroom.backbone import crypto
from backroom.backbone.errors import Failure, Permanent
from backroom.backbone.files import stored_files
from backroom.backbone.files.store import StoredFile
from backroom.backbone.jobs.worker import Attempt
from backroom.backbone.models import JsonObject as Result
from backroom.backbone.stores import locks
from backroom.conversion.settings import ConversionSettings
from backroom.conversion.store import earlier_jobs

# Raise it when a change to our own code makes cached results wrong.
_RECIPE = "2"
_PATIENCE_SECONDS = 30


def fingerprint(source: Path, *circumstances: str | None) -> str:
    """Give the password among them, and a result is never shared with a request that lacks it."""
    with source.open("rb") as file:
        return crypto.keyed_hash(_RECIPE, hashlib.file_digest(file, "sha256").hexdigest(), *circumstances)


def find(print_: str, engines: list[str], settings: ConversionSettings) -> tuple[Result, list[StoredFile]] | None:
    """An earlier result by one of these engines, with its files. A degraded one lasts only for the dedup window."""
    for result in earlier_jobs.results(print_):
        lifetime = max(settings.dedup_seconds, 0 if result["degraded"] else settings.cache_days * 86_400)
        until = math.inf if result["reusable_until"] is None else result["reusable_until"]
        if result["engine"] in engines and time.time() < min(result["made_at"] + lifetime, until):
            kept = stored_files.find(result["files"])
            if len(kept) == len(result["files"]):
                return result, [kept[file_id] for file_id in result["files"]]
    return None


@contextmanager
def turn(attempt: Attempt, print_: str, window: int) -> Iterator[bool]:
    """Wait while another job converts the same. Yields False if that is still going on after a while."""
    mark, job = f"dedup#{print_}", attempt.job.id
    patience = time.monotonic() + _PATIENCE_SECONDS
    while window and (earlier := locks.acquire(mark, job, window)) and earlier.holder != job:
        while earlier_jobs.is_at_work(earlier.holder):
            if time.monotonic() > patience:
                yield False
                return
            time.sleep(0.05)
        locks.release(mark, earlier.holder)
    try:
        yield True
    except Failure as failure:
        if isinstance(failure, Permanent) or attempt.engine == attempt.job.engines[-1]:
            locks.release(mark, job)
        raise
