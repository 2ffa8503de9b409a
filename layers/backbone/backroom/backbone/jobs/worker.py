"""Runs one attempt at a job. The pipeline supplies the work; this module claims the job and commits the result."""

import functools
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone import crypto, workers
from backroom.backbone.errors import Failure, Outage, Retryable, TooSlow
from backroom.backbone.files import slow_hosts, stored_files, trash
from backroom.backbone.files.store import StoredFile
from backroom.backbone.jobs import attempts, attempts_store, store
from backroom.backbone.jobs.kinds import Job, JobKind, Request, Result, to_stored
from backroom.backbone.jobs.state_machine import Step
from backroom.backbone.models import Error, JsonObject
from backroom.backbone.monitoring.logs import Event, logger
from backroom.backbone.stores import aws, objects
from backroom.backbone.stores import database as db


class Superseded(Exception):
    """The job has passed to another attempt, has ended, or was erased."""


@dataclass
class Attempt(Generic[Request, Result]):
    kind: JobKind[Request, Result]
    job: Job
    stored_request: JsonObject = field(repr=False)
    secret: str | None = field(repr=False)
    turn: int  # how many engines have failed before this one
    scratch: Path  # an empty folder, which is deleted afterwards
    seconds_left: Callable[[], float]
    is_slow: bool  # the job is in the slow queue, so its outbound calls get the full time limits
    _unsaved: list[StoredFile] = field(default_factory=list)

    @functools.cached_property
    def request(self) -> Request:
        return self.kind.parse_request(self.stored_request)

    @property
    def saved(self) -> Result | None:
        """What earlier attempts have saved."""
        return self.kind.result_of(self.job)

    @property
    def engine(self) -> str:
        return self.job.engines[self.turn]

    def plan(self, engines: Sequence[str], profile: str) -> None:
        """Choose the job's engines, once the first attempt has seen the input. `profile` names its type and size."""
        if not store.plan(self.job.id, self.job.fence, engines, profile):
            raise Superseded
        self.job = self.job.model_copy(update={"engines": list(engines)})

    def store(self, path: Path, name: str, media_type: str) -> str:
        """Upload a result file and return its id. Its row in `files` is added by the next `save` or `commit`."""
        file = self._new_file(name, path.stat().st_size, media_type)
        with path.open("rb") as body:
            objects.put(file.object_key, body)
        return file.id

    def copy(self, source: StoredFile, name: str) -> str:
        file = self._new_file(name, source.size, source.media_type)
        objects.copy(source.object_key, file.object_key)
        return file.id

    def save(self, partial: Result) -> None:
        """Keep what is done so far. A later attempt finds it in `saved`."""
        with db.transaction():
            if not store.save(self.job.id, self.job.fence, to_stored(partial)):
                raise Superseded
            self._add_files()

    def commit(self, result: Result) -> None:
        with db.transaction():
            self.kind.lock_group(self.job.group_id)
            completed = store.complete(self.job.id, self.job.fence, to_stored(result))
            if completed is None:
                raise Superseded
            self._add_files()
            attempts_store.end(self.job.id, self.job.fence, "completed")
            self.kind.publish_end(completed)

    def abandon(self, outcome: str, error: Error) -> None:
        attempts_store.end(self.job.id, self.job.fence, outcome, error)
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


# A pipeline's part of an attempt. It returns the job's result, or None if it has saved progress and needs more time.
Work = Callable[[Attempt[Request, Result]], Result | None]


def attempts_handled_by(kind: JobKind[Request, Result], work: Work[Request, Result]) -> workers.OperationHandler:
    return workers.OperationHandler(workers.ATTEMPT, functools.partial(run, kind, work))


def run(
    kind: JobKind[Request, Result], work: Work[Request, Result], event: Event, context: LambdaContext
) -> dict[str, bool]:
    """Make one attempt. The reply `more` asks the state machine to call the worker again, without counting a retry."""
    step = Step.model_validate(event)
    logger.append_keys(job=step.job)
    try:
        with _scratch() as scratch:
            attempt = _claim(kind, step, scratch, lambda: context.get_remaining_time_in_millis() / 1000)
            # An interrupted attempt also replies `more`. A duplicate invocation may have taken over the job, and the
            # state machine would otherwise fail the job while that invocation is still working.
            return {"more": attempt is not None and _attempt(work, attempt) in ("more", "interrupted")}
    except Exception as error:
        if aws.is_outage(error):
            logger.exception("a store is out; the sweep will restart the job")
            raise Outage from None
        raise


def _claim(
    kind: JobKind[Request, Result], step: Step, scratch: Path, seconds_left: Callable[[], float]
) -> Attempt[Request, Result] | None:
    turn = step.turn or 0
    with db.transaction():
        job = store.claim(step.job, step.generation)
        if job is None:
            logger.info("nothing to do: the job has ended, moved on or been erased")
            return None
        if job.fence > 1:
            attempts.close_abandoned(job.id)
        attempts_store.begin(job.id, job.fence, job.generation, job.engines[turn], seconds_left())
    secret = job.secret and crypto.decrypt(job.secret)
    return Attempt(kind, job, job.request, secret, turn, scratch, seconds_left, job.slow_host is not None)


def _attempt(work: Work[Request, Result], attempt: Attempt[Request, Result]) -> str:
    """Run the work and record how it ended. Returns the outcome, or raises a `Failure` for the state machine."""
    started, outcome = time.monotonic(), "completed"
    try:
        with slow_hosts.impatient(not attempt.is_slow):
            result = work(attempt)
        if result is None:
            outcome = "more"
            attempts_store.end(attempt.job.id, attempt.job.fence, outcome)
        else:
            attempt.commit(result)
    except Superseded:
        outcome = "interrupted"
        attempt.abandon(outcome, Error(code="interrupted", detail="the job moved on without this attempt"))
    except Exception as error:
        if aws.is_outage(error):
            raise
        failure = error if isinstance(error, Failure) else _our_fault()
        logger.warning("attempt failed", engine=attempt.engine, outcome=failure.outcome, code=failure.code)
        attempt.abandon(failure.outcome, Error.of(failure))
        if not isinstance(failure, TooSlow):
            raise failure from None
        outcome = "slow"
        store.move_to_slow_queue(attempt.job.id, attempt.job.fence, failure.host)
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
