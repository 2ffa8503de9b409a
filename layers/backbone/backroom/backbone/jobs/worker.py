"""One attempt at a job. A pipeline supplies the work; the claim, the fence and the commit are here."""

import secrets
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone import crypto
from backroom.backbone.errors import Failure, Outage, Retryable, TooSlow
from backroom.backbone.files import slow_hosts, stored_files, trash
from backroom.backbone.files.stored_files import StoredFile
from backroom.backbone.jobs import attempts, store
from backroom.backbone.jobs.kinds import Job, JobKind
from backroom.backbone.models import Error
from backroom.backbone.monitoring.logs import Event, logger
from backroom.backbone.stores import aws, objects
from backroom.backbone.stores import database as db

Result = dict[str, Any]


class Superseded(Exception):
    """The job has passed to another attempt, has ended, or was erased."""


@dataclass
class Attempt:
    job: Job
    request: dict[str, Any]
    secret: str | None = field(repr=False)
    turn: int  # how many engines have failed before this one
    scratch: Path
    seconds_left: Callable[[], float]
    is_slow: bool  # an earlier attempt met a slow host, so this one waits for it
    _unsaved: list[StoredFile] = field(default_factory=list)

    @property
    def engine(self) -> str:
        return self.job.engines[self.turn]

    def plan(self, engines: Sequence[str], profile: str) -> None:
        """Choose the job's engines in its first turn, now that its input is known. `profile` says what that is."""
        if not store.plan(self.job.id, self.job.fence, engines, profile):
            raise Superseded
        self.job = replace(self.job, engines=list(engines))

    def store(self, path: Path, name: str, media_type: str) -> str:
        """Upload a result and return its id. It becomes a file with the next `save`, or the job's commit."""
        file = self._new_file(name, path.stat().st_size, media_type)
        with path.open("rb") as body:
            objects.put(file.object_key, body)
        return file.id

    def copy(self, source: StoredFile, name: str) -> str:
        file = self._new_file(name, source.size, source.media_type)
        objects.copy(source.object_key, file.object_key)
        return file.id

    def save(self, partial: Result) -> None:
        """Keep what is done so far. A later attempt finds it in `job.result`."""
        with db.transaction():
            if not store.save(self.job.id, self.job.fence, partial):
                raise Superseded
            self._add_files()

    def commit(self, kind: JobKind, result: Result) -> None:
        with db.transaction():
            kind.lock_group(self.job.group_id)
            completed = store.complete(self.job.id, self.job.fence, result)
            if completed is None:
                raise Superseded
            self._add_files()
            attempts.end(self.job.id, self.job.fence, "completed")
            kind.announce(completed)

    def abandon(self, outcome: str, error: Error) -> None:
        attempts.end(self.job.id, self.job.fence, outcome, error)
        self.discard()

    def discard(self) -> None:
        """Delete the files that were stored but not yet saved."""
        if self._unsaved:
            self._unsaved.clear()
            folder = attempts.folder(self.job.id, self.job.fence)
            trash.add([folder])
            trash.purge([folder])

    def _new_file(self, name: str, size: int, media_type: str) -> StoredFile:
        file_id = f"file_{secrets.token_hex(12)}"
        key = attempts.folder(self.job.id, self.job.fence) + file_id
        self._unsaved.append(StoredFile(file_id, name, size, key, media_type, None, self.job.id, self.job.kind))
        return self._unsaved[-1]

    def _add_files(self) -> None:
        for file in self._unsaved:
            stored_files.add(file)
        self._unsaved.clear()


# Returns the job's result, or None when it is short of time and has saved its progress.
Work = Callable[[Attempt], Result | None]


def run(kind: JobKind, work: Work, event: Event, context: LambdaContext) -> dict[str, bool]:
    """Answer the state machine. `more` asks to be invoked again, which uses no try."""
    logger.append_keys(job=event["job"])
    try:
        with _scratch() as scratch:
            attempt = _claim(event, scratch, lambda: context.get_remaining_time_in_millis() / 1000)
            # A stray second delivery may have overtaken this attempt, and the machine must not finish under it.
            return {"more": attempt is not None and _attempt(kind, work, attempt) in ("more", "interrupted")}
    except Exception as error:
        if aws.is_outage(error):
            logger.exception("a store is out; the sweep will restart the job")
            raise Outage from None
        raise


def _claim(event: Event, scratch: Path, seconds_left: Callable[[], float]) -> Attempt | None:
    with db.transaction():
        claimed = store.claim(event["job"], event["generation"])
        if claimed is None:
            logger.info("nothing to do: the job has ended, moved on or been erased")
            return None
        job, request, sealed, is_slow = claimed
        if job.fence > 1:
            attempts.end_silent(job.id)
        attempts.begin(job.id, job.fence, job.generation, job.engines[event["turn"]], seconds_left())
    return Attempt(job, request, sealed and crypto.decrypt(sealed), event["turn"], scratch, seconds_left, is_slow)


def _attempt(kind: JobKind, work: Work, attempt: Attempt) -> str:
    started, outcome = time.monotonic(), "completed"
    try:
        with slow_hosts.impatient(not attempt.is_slow):
            result = work(attempt)
        if result is None:
            outcome = "more"
            attempts.end(attempt.job.id, attempt.job.fence, outcome)
        else:
            attempt.commit(kind, result)
    except Superseded:
        outcome = "interrupted"
        attempt.abandon(outcome, Error(code="interrupted", detail="the job moved on without this attempt"))
    except Exception as error:
        if aws.is_outage(error):
            raise
        failure = error if isinstance(error, Failure) else _our_fault()
        logger.warning("attempt failed", engine=attempt.engine, outcome=failure.outcome, code=failure.code)
        # It may quote a user's input, and must fit in an event.
        attempt.abandon(failure.outcome, Error(code=failure.code, detail=failure.detail.replace("\0", "")[:5000]))
        if not isinstance(failure, TooSlow):
            raise failure from None
        outcome = "slow"
        store.move_to_slow_queue(attempt.job.id, attempt.job.fence)
    logger.info("attempt", engine=attempt.engine, outcome=outcome, ms=round((time.monotonic() - started) * 1000))
    return outcome


def _our_fault() -> Retryable:
    logger.exception("a worker raised")
    return Retryable("internal_error", f"our fault; the logs have it under {logger.get_correlation_id()}")


@contextmanager
def _scratch() -> Iterator[Path]:
    # A fixed name, because Lambda keeps /tmp after a timeout and the next attempt must clear it.
    folder = Path(tempfile.gettempdir()) / "attempt"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
