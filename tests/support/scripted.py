"""A worker whose engines do what the job's metadata says. All around it is the real backbone and state machine."""

import functools
import os
import tempfile
import time

from backroom.backbone import workers
from backroom.backbone.errors import EngineFailed, Outage, Permanent, Retryable
from backroom.backbone.jobs import worker
from backroom.backbone.stores import database as db
from backroom.conversion.jobs.conversions import CONVERSIONS
from backroom.conversion.jobs.models import StoredResult
from support import toy_engine

FAILURES = {"retryable": Retryable, "engine_failed": EngineFailed, "permanent": Permanent}


def handler(event, context):
    steps = []
    attempts = worker.attempts_handled_by(CONVERSIONS, functools.partial(work, steps=steps))
    answer = workers.handler(attempts, on_messages=lambda *_: None)(event, context)
    if steps == ["crash_after_commit"]:
        os._exit(1)
    return answer


def result_with(files):
    """The API shows it as a conversion's result, so it needs all of those fields."""
    rest = {"degraded": False, "cached": False, "warnings": [], "fonts": [], "fingerprint": "", "made_at": 0}
    return StoredResult(files=files, pages=0, page_numbers=[], engine="scripted", **rest)


def work(attempt, steps):
    """`metadata[engine]` lists what each of that engine's attempts does; the last entry repeats."""
    script = attempt.job.metadata[attempt.engine]
    sql = "SELECT count(*) FROM attempts WHERE job_id = :job AND engine = :engine"
    step = script[min(db.value(sql, job=attempt.job.id, engine=attempt.engine), len(script)) - 1]
    steps.append(step)
    result = result_with([*(attempt.saved.files if attempt.saved else []), write(attempt)])
    if step in FAILURES:
        raise FAILURES[step](f"{attempt.engine}_{step}", f"{attempt.engine} was told to fail")
    if step == "more":
        attempt.save(result)
        return None
    if step == "outage":
        raise Outage
    if step == "bug":
        raise KeyError
    if step == "crash":
        os._exit(1)
    if step == "hang":
        time.sleep(600)
    if step.startswith("engine_"):
        _toy().ask({"do": step.removeprefix("engine_")}, 0.5)
    return result


def write(attempt):
    path = attempt.scratch / "result"
    path.write_text(f"{attempt.engine} at fence {attempt.job.fence}")
    return attempt.store(path, "result.txt", "text/plain")


@functools.cache
def _toy():
    return toy_engine.supervisor(tempfile.gettempdir())
