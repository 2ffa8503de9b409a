import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from backroom.backbone.engines import processes
from backroom.backbone.engines.supervisor import Supervisor
from backroom.backbone.errors import EngineFailed, Permanent, Retryable
from support import toy_engine
from support.api import eventually

WORK = {"do": "work"}


@pytest.fixture
def engine(tmp_path):
    supervisor = toy_engine.supervisor(tmp_path, uses=3)
    yield supervisor
    supervisor.stop()


def family(reply):
    return [psutil.Process(reply["pid"]), psutil.Process(reply["program"])]


def test_an_engine_is_kept_warm_and_replaced_after_its_uses(engine):
    first, second, third, fourth = (engine.ask(WORK, 10)["pid"] for _ in range(4))
    assert first == second == third != fourth


def test_an_engine_gets_none_of_our_environment(engine, monkeypatch):
    monkeypatch.setenv("DATABASE_SECRET", "hush")
    assert not {"DATABASE_SECRET", "AWS_SECRET_ACCESS_KEY"} & set(engine.ask(WORK, 10)["environment"])


@pytest.mark.parametrize(
    ("deed", "failure", "code"), [("hang", EngineFailed, "timeout"), ("crash", Retryable, "engine_crashed")]
)
def test_a_hang_or_a_crash_ends_the_whole_group_and_the_next_request_is_unharmed(engine, deed, failure, code):
    before = family(engine.ask(WORK, 10))
    with pytest.raises(failure, match=code):
        engine.ask({"do": deed}, 1)
    eventually(lambda: all(map(processes.has_ended, before)))
    assert engine.ask(WORK, 10)["pid"] != before[0].pid


def test_an_engine_whose_program_died_while_idle_is_replaced_before_it_is_used(engine):
    before = family(engine.ask(WORK, 10))
    before[1].kill()
    eventually(lambda: processes.has_ended(before[1]))
    assert engine.ask(WORK, 10)["pid"] != before[0].pid


@pytest.mark.parametrize(("permanent", "failure"), [(True, Permanent), (False, EngineFailed)])
def test_a_refusal_keeps_the_engine(engine, permanent, failure):
    pid = engine.ask(WORK, 10)["pid"]
    with pytest.raises(failure, match="not_this"):
        engine.ask({"do": "refuse", "permanent": permanent}, 10)
    assert engine.ask(WORK, 10)["pid"] == pid


def test_an_engine_that_cannot_start_says_so():
    with pytest.raises(Retryable, match="engine_unavailable"):
        Supervisor("absent", "no.such.module").ask(WORK, 10)


def test_a_busy_engine_dies_with_a_worker_that_is_killed(tmp_path):
    script = f"from support import toy_engine as t; e = t.supervisor('{tmp_path}'); e.ask({WORK}, 9); print(flush=True)"
    script += "; e.ask({'do': 'hang'}, 600)"
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2]), "TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, env=environment) as worker:
        worker.stdout.readline()
        orphans = processes.descendants(worker.pid)
        worker.send_signal(signal.SIGKILL)
    assert len(orphans) == 2
    eventually(lambda: all(map(processes.has_ended, orphans)))
    eventually(lambda: not list(tmp_path.glob("engine-*")))
