"""Accepted work ends exactly once, whatever is killed, paused, repeated or lost."""

import os
import shutil

import pytest

from backroom.local import project
from support.faults.run import Run

ROOTS = ("functions", "layers/backbone")
# What is taken away, the faults that its absence cannot stand, and what the checker must then find.
SAFEGUARDS = {
    "the fence": (
        "layers/backbone/backroom/backbone/jobs/store.py",
        {"WHERE id = :id AND fence = :fence AND ended_at IS NULL": "WHERE id = :id"},
        "pause_workers",
        "committed twice",
    ),
    "the outbox": (  # events then wait only in what a crash of PostgreSQL empties
        "layers/backbone/backroom/backbone/migrations/versions/0001_backbone.py",
        {"TABLE outbox": "UNLOGGED TABLE outbox", "TABLE deliveries": "UNLOGGED TABLE deliveries"},
        "restart_postgres",
        "event lost",
    ),
    "the version guard": (
        "functions/backroom/pricing/store/prices/timelines.py",
        {"old.revision = excluded.revision - 1": "true"},
        "pause_a_calculation",
        "wrong price",
    ),
}


@pytest.mark.parametrize(
    ("profile", "jobs", "rest"),
    [
        ("standard", 30, 0.4),
        pytest.param("standard", 1000, 2, marks=pytest.mark.thorough),
        pytest.param("small", 30, 0.4, marks=pytest.mark.thorough),
        pytest.param("small", 1000, 2, marks=pytest.mark.thorough),
    ],
)
def test_the_promise_holds_under_every_fault(tmp_path, pytestconfig, profile, jobs, rest):
    run = Run(tmp_path, pytestconfig.getoption("seed"), profile=profile)
    findings = run.go(jobs, rest=rest)
    print(run.summary())
    assert findings == []


@pytest.mark.thorough
@pytest.mark.parametrize("safeguard", SAFEGUARDS)
def test_the_checker_finds_the_harm_of_taking_away(tmp_path, pytestconfig, safeguard):
    file, edits, fault, finding = SAFEGUARDS[safeguard]
    for root in ROOTS:
        shutil.copytree(project.ROOT / root, tmp_path / root)
    source = (tmp_path / file).read_text()
    for old, new in edits.items():
        assert old in source
        source = source.replace(old, new)
    (tmp_path / file).write_text(source)
    path = os.pathsep.join(str(tmp_path / root) for root in ROOTS)
    findings = Run(tmp_path / "data", pytestconfig.getoption("seed"), {"PYTHONPATH": path}).go(20, [fault] * 4)
    print(*findings[:1], f"and {len(findings) - 1} more", sep=", ")
    assert any(each.startswith(finding) for each in findings)
