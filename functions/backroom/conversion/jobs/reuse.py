"""Reuses results, so that identical requests are converted once. Each caller still gets its own job and files.

Dedup makes a job wait for an identical one that is running. The cache finds the result of one that has ended.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from backroom.backbone import crypto
from backroom.backbone.errors import Failure, Permanent
from backroom.backbone.files import stored_files
from backroom.backbone.files.store import StoredFile
from backroom.backbone.jobs.worker import Attempt
from backroom.backbone.stores import locks
from backroom.conversion.jobs.models import StoredRequest, StoredResult
from backroom.conversion.settings import ConversionSettings
from backroom.conversion.store import earlier_jobs

# Increase this number when a change to our own code makes cached results wrong.
_CACHE_VERSION = "3"
_MAX_WAIT_SECONDS = 30
_DAY_SECONDS = 86_400


class CacheHit(NamedTuple):
    result: StoredResult
    files: list[StoredFile]


def fingerprint(*parameters: str | None) -> str:
    """The cache key. `parameters` must include the password, so that a request without it cannot get the result."""
    return crypto.keyed_hash(_CACHE_VERSION, *parameters)


def find(fingerprint: str, engines: list[str], settings: ConversionSettings) -> CacheHit | None:
    """An earlier result by one of these engines that has not expired, and still has all of its files."""
    for result in earlier_jobs.results(StoredResult, fingerprint):
        if result.engine in engines and time.time() < _expiry(result, settings):
            files = stored_files.find(result.files)
            if len(files) == len(result.files):
                return CacheHit(result, [files[file_id] for file_id in result.files])
    return None


def _expiry(result: StoredResult, settings: ConversionSettings) -> float:
    """The Unix time at which the result stops being reused. A degraded one lasts only `dedup_seconds`."""
    lifetime = max(settings.dedup_seconds, 0 if result.degraded else settings.cache_days * _DAY_SECONDS)
    return min(result.made_at + lifetime, math.inf if result.reusable_until is None else result.reusable_until)


@contextmanager
def dedup_lock(attempt: Attempt[StoredRequest, StoredResult], fingerprint: str, seconds: int) -> Iterator[bool]:
    """Wait for any job that is converting the same request. Yields False if the wait times out.

    The lock is held for up to `seconds`, also while this job moves on to its next engine. With 0, there is no lock.
    """
    name, job_id = f"dedup#{fingerprint}", attempt.job.id
    deadline = time.monotonic() + _MAX_WAIT_SECONDS
    while seconds and (other := locks.acquire(name, job_id, seconds)) and other != job_id:
        while earlier_jobs.is_running(other):
            if time.monotonic() > deadline:
                yield False
                return
            time.sleep(0.05)
        locks.release(name, other)
    try:
        yield True
    except Failure as failure:
        if isinstance(failure, Permanent) or attempt.engine == attempt.job.engines[-1]:
            locks.release(name, job_id)
        raise
